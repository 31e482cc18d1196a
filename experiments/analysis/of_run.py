"""The analyses that a `Run` offers as methods: the one module that the store reaches up to."""

from experiments.analysis.budgets import reached
from experiments.analysis.checks import warnings
from experiments.analysis.findings import findings
from experiments.analysis.ranks import ranks
from experiments.analysis.tables import compare, summary

__all__ = ["compare", "findings", "ranks", "reached", "summary", "warnings"]
