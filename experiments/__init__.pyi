from . import plots
from .report.build import report_figures, write_report
from .running.runner import run_study
from .store.run import Run, load_run
from .table.loading import load_table

__all__ = ["Run", "load_run", "load_table", "plots", "report_figures", "run_study", "write_report"]
