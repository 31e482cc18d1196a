"""Building a run's report: the page, its figures and tables as files, and the game's own files."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from experiments.plots.theme import render
from experiments.problem import GAME_MODULES, find_game
from experiments.report import markdown
from experiments.report.blocks import Chart, Section, Table, unfolded
from experiments.report.exports import as_csv, as_latex
from experiments.report.page import render_page
from experiments.report.sections import all_sections
from experiments.store.report_files import Output
from experiments.store.run import Run

PAGE = "report.html"


def write_report(run: Run) -> Path:
    """Write the report into the run's folder, and return the page's path."""
    sections = all_sections(run)
    output = Output(run.folder)
    try:
        _write_files(run, sections, output)
    except BaseException:
        with contextlib.suppress(OSError):
            output.save_ledger(complete=False)
        raise
    output.save_ledger(complete=True)
    return run.folder / PAGE


def report_figures(run: Run) -> dict[str, Figure]:
    """Every figure of the run's report, under the name of its file."""
    blocks = (block for section in all_sections(run) for block in unfolded(section.blocks))
    return {block.name: block.figure for block in blocks if isinstance(block, Chart)}


def _write_files(run: Run, sections: Sequence[Section], output: Output) -> None:
    pictures = {}
    for block in (block for section in sections for block in unfolded(section.blocks)):
        if isinstance(block, Chart):
            pictures[block.name] = render(block.figure, "png")
            block.figure.set_layout_engine("none")  # It is laid out now, which is half the work.
            output.write(f"figures/{block.name}.png", pictures[block.name])
            output.write(f"figures/{block.name}.pdf", render(block.figure, "pdf"))
        elif isinstance(block, Table):
            numbers = block.frame if block.data is None else block.data
            output.write(f"tables/{block.name}.csv", as_csv(numbers))
            output.write(f"tables/{block.name}.md", markdown.table(block.frame) + "\n")
            output.write(f"tables/{block.name}.tex", as_latex(block.frame))
    output.write(PAGE, render_page(run, sections, pictures))
    output.write("tables/trials.csv", as_csv(run.trials))
    output.write("tables/generations.parquet", run.generations.to_parquet(index=False))
    if run.game in GAME_MODULES and len(run.finished):
        for file in find_game(run.game).extra_files(run, sections):
            write = output.write_unless_edited if file.editable else output.write
            write(file.path, file.content)
