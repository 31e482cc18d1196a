"""Othello's sections of a report."""

from collections.abc import Iterator

from experiments.othello.report.claims import claim_sections
from experiments.othello.report.fronts import front_sections
from experiments.othello.report.progress import progress_sections
from experiments.othello.report.strength import strength_sections
from experiments.othello.report.terms import terms
from experiments.othello.report.trees import tree_sections
from experiments.othello.settings import ReportOptions
from experiments.report.blocks import Section
from experiments.store.run import Run


def sections(run: Run) -> Iterator[Section]:
    options = ReportOptions.read(run.report_options)
    yield Section("Terms", [], terms=terms(run))
    yield from claim_sections(run, options.claims)
    yield from strength_sections(run)
    yield from progress_sections(run, options.published)
    yield from front_sections(run)
    yield from tree_sections(run)
