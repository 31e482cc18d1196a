"""Building a run's report: the page, its figures and tables as files, and the game's own files."""

import contextlib
import dataclasses
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from evoplay.cli import notify
from evoplay.errors import EvoplayError, unknown_name
from experiments.plots import theme
from experiments.plots.theme import Width
from experiments.problem import find_problem
from experiments.report import latex, markdown
from experiments.report.blocks import Chart, Section, Table, all_blocks
from experiments.report.exports import as_csv
from experiments.report.page import render_page
from experiments.report.sections import all_sections
from experiments.store.report_files import ReportFiles
from experiments.store.run import Run
from experiments.store.tables import as_parquet

PAGE = "report.html"

Columns = Mapping[str, Sequence[str]]


def write_report(run: Run, *, width: Width | None = None, columns: Columns | None = None) -> Path:
    """Write the report into the run's folder: the page, `figures/` and `tables/`.

    Args:
        run: The results, finished or not.
        width: Of the figures and LaTeX tables: "column", "page" or inches. By default the study's.
        columns: For a table's name, the headings that its LaTeX and Markdown files keep, in their
            order. They add to the study's.

    Returns:
        The path of the page.
    """
    inches = _inches(run, width)
    with _each_warning_once(), theme.default_width(inches):
        sections = all_sections(run)
        shortened = _shortened_tables(run, sections, columns or {})
        output = ReportFiles(run.folder)
        _write_files(run, sections, shortened, inches, output)
        output.finish()
    for section in sections:
        for sentence in section.warnings:
            notify(sentence)
    return run.folder / PAGE


def report_figures(run: Run, *, width: Width | None = None) -> dict[str, Figure]:
    """Every figure of the run's report.

    Args:
        run: The results.
        width: "column", "page" or inches. By default the study's.

    Returns:
        The figures, each under the name of its file.
    """
    with _each_warning_once(), theme.default_width(_inches(run, width)):
        blocks = all_blocks(all_sections(run))
    return {block.name: block.figure for block in blocks if isinstance(block, Chart)}


def _inches(run: Run, width: Width | None) -> float:
    return theme.inches(run.report_options.get("width", "page") if width is None else width)


@contextlib.contextmanager
def _each_warning_once() -> Iterator[None]:
    """A name that no font has would otherwise warn for every figure and table."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    for each in {str(each.message): each for each in caught}.values():
        warnings.warn(each.message, stacklevel=4)


def _shortened_tables(run: Run, sections: Sequence[Section], asked: Columns) -> dict[str, Table]:
    tables = {block.name: block for block in all_blocks(sections) if isinstance(block, Table)}
    shortened = {}
    for name, headings in {**run.report_options.get("columns", {}), **asked}.items():
        try:
            if name not in tables:
                raise unknown_name("table", name, tables)
            shortened[name] = _with_columns(tables[name], headings)
        except EvoplayError as error:
            if name in asked:
                raise
            notify(f"report.columns: {error}")  # A slip in the study must not cost its report.
    return shortened


def _with_columns(table: Table, headings: Sequence[str]) -> Table:
    """A heading may be given in any case, and by its first words."""
    known = [str(each) for each in table.frame.columns]
    if isinstance(headings, str) or not headings:
        raise EvoplayError(f"the columns of {table.name!r} should be a list of some of {known}")
    places = []
    for heading in headings:
        wanted = heading.strip().lower()
        whole = [n for n, each in enumerate(known) if each.lower() == wanted]
        found = whole or [
            n for n, each in enumerate(known) if each.lower().startswith(f"{wanted} ")
        ]
        if not found:
            raise unknown_name(f"column of {table.name!r}", heading, known)
        places += found
    return dataclasses.replace(table, frame=table.frame.iloc[:, places])


def _write_files(
    run: Run,
    sections: Sequence[Section],
    shortened: Mapping[str, Table],
    inches: float,
    output: ReportFiles,
) -> None:
    pictures = {}
    for block in all_blocks(sections):
        if isinstance(block, Chart):
            pictures[block.name] = theme.render(block.figure, "png")
            block.figure.set_layout_engine("none")  # It is laid out now, which is half the work.
            output.write(f"figures/{block.name}.png", pictures[block.name])
            output.write(f"figures/{block.name}.pdf", theme.render(block.figure, "pdf"))
            output.write(f"figures/{block.name}.tex", latex.figure_float(block, inches))
            if block.svg:
                output.write(f"figures/{block.name}.svg", block.svg)
        elif isinstance(block, Table):
            numbers = block.frame if block.data is None else block.data
            shown = shortened.get(block.name, block)
            output.write(f"tables/{block.name}.csv", as_csv(numbers))
            output.write(f"tables/{block.name}.md", markdown.table(shown.frame) + "\n")
            output.write(f"tables/{block.name}.tex", latex.table_floats(shown, inches))
    output.write(PAGE, render_page(run, sections, pictures))
    output.write("tables/trials.csv", as_csv(run.trials))
    output.write("tables/generations.parquet", as_parquet(run.generations))
    if len(run.finished):
        for file in find_problem(run.game).extra_files(run, sections):
            write = output.write_with_discussion if file.editable else output.write
            write(file.path, file.content)
