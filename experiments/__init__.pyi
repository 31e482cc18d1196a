from . import plots
from .merging import merge_runs
from .report.build import report_figures, write_report
from .running.runner import run_study
from .store.run import Run, load_run
from .table.loading import load_table

__all__ = [
    "Run",
    "load_run",
    "load_table",
    "merge_runs",
    "plots",
    "report_figures",
    "run_study",
    "write_report",
]
