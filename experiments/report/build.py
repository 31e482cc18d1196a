"""Writing a run's report: one self-contained HTML page, and its figures and tables as files."""

import base64
import contextlib
import copy
import dataclasses
import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from evoplay.cli import notify
from evoplay.errors import EvoplayError, unknown_name
from evoplay.settings import as_list
from experiments.analysis.samples import check_column
from experiments.plots import theme
from experiments.plots.canvas import for_a_phone
from experiments.plots.theme import Width
from experiments.problem import find_problem
from experiments.report import latex, markdown
from experiments.report.blocks import (
    Chart,
    Data,
    Section,
    Table,
    all_blocks,
    cell_text,
    numbering_of,
    numeric_columns,
    with_minus,
)
from experiments.report.sections import all_sections
from experiments.results import Measure, MeasureChoice, with_measures
from experiments.store.report_files import ReportFiles
from experiments.store.run import Run
from experiments.store.tables import as_parquet
from experiments.wording import counted

PAGE = "report.html"

Columns = Mapping[str, Sequence[str]]
Measures = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]

_MOST_ROWS_SHOWN = 200
_LONGEST_WEBP_SIDE = 16_383  # Pixels: the format's limit.
_LONGEST_WORD = 20  # In a table. A longer one may break anywhere.


class _Picture(NamedTuple):
    """A figure inside the page."""

    address: str
    inches: float
    on_a_phone: str
    """The address of its narrow layout, if it has one."""


def write_report(
    run: Run,
    *,
    width: Width | None = None,
    columns: Columns | None = None,
    measure: Measures | None = None,
) -> Path:
    """Write the report into the run's folder: the page, `figures/` and `tables/`.

    A LaTeX table is at most 345 pt wide for "page", which also fits a paper of one column, and 229
    pt for "column". Above 229 pt it is a `table*`. It holds at most 200 rows, and 400 characters a
    cell. A heading in `columns` may be given by its first words. The page and the CSV file keep
    every column.

    A figure with many groups of curves, or with over about 25 setups, is taller than a page. Draw
    those that you want with `experiments.plots`. For a one-column `article`, a `width` of 4.8 fits.

    A column that you added is in `tables/trials.csv`, but `load_run` does not give it. So the next
    report from the folder has the study's measure again.

    Args:
        run: The results, finished or not.
        width: Of the figures and LaTeX tables: "column", "page" or inches. By default the study's.
        columns: For a table's name, the headings that its LaTeX and Markdown files keep, in their
            order. They add to the study's.
        measure: Another headline, given as in a study: `{"column": "mine", "better": "lower"}`,
            or a list. It may be any numeric column of `run.trials`, your own included.

    Returns:
        The path of the page.
    """
    inches, notes = _inches(run, width), []
    if measure is not None:
        run = _measured_by(run, measure)
        notes.append(
            "The measure was chosen for this report, with the results at hand. tables/trials.csv "
            "has its values. A report that is rebuilt from the folder has the original measure."
        )
    if run.table:
        run.table.save(run.folder)
    with _each_warning_once(), theme.default_width(inches):
        sections = all_sections(run, notes)
        shortened = _shortened_tables(run, sections, columns or {})
        output = ReportFiles(run.folder)
        _write_files(run, sections, shortened, inches, output)
        output.finish()
    for section in sections:
        for sentence in section.warnings:
            notify(sentence)
    return run.folder / PAGE


def report_figures(
    run: Run, *, width: Width | None = None, measure: Measures | None = None
) -> dict[str, Figure]:
    """Every figure of the run's report.

    Args:
        run: The results.
        width: "column", "page" or inches. By default the study's.
        measure: As for `write_report`.

    Returns:
        The figures, each under the name of its file.
    """
    run = run if measure is None else _measured_by(run, measure)
    with _each_warning_once(), theme.default_width(_inches(run, width)):
        blocks = all_blocks(all_sections(run))
    return {block.name: block.figure for block in blocks if isinstance(block, Chart)}


def _measured_by(run: Run, measure: Measures) -> Run:
    """A copy of the run, as if its study had named these measures."""
    choices = [MeasureChoice.read(each) for each in as_list(measure)]
    for choice in choices:
        check_column(run, choice.column, run.finished)
    changed = copy.copy(run)
    changed.margin = None  # It is in the units of the study's measure.
    changed.setups = {
        name: setup.model_copy(update={"scoring": with_measures(setup.scoring, choices)})
        for name, setup in run.setups.items()
    }
    # Setups that one measure could compare may differ by another, and then need a new baseline.
    firsts: dict[tuple[str, Measure], str] = {}
    for setup in sorted(changed.setups.values(), key=lambda each: each.baseline is not None):
        first = firsts.setdefault((setup.group, setup.headline), setup.name)
        if setup.baseline and first != setup.baseline:
            group = ", ".join(filter(None, [setup.group, setup.headline.label]))
            update = {"group": group, "baseline": None if first == setup.name else first}
            changed.setups[setup.name] = setup.model_copy(update=update)
    return changed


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
            notify(f"report.columns: {error}")  # The rest of the report is still written.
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
    marked = {(row, places.index(column)) for row, column in table.marked if column in places}
    return dataclasses.replace(table, frame=table.frame.iloc[:, places], marked=marked)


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
            png = _write_chart(block, inches, output)
            if not block.svg:
                pictures[block.name] = _picture(block.figure, png)
        elif isinstance(block, Table):
            numbers = block.frame if block.data is None else block.data
            shown = shortened.get(block.name, block)
            output.write(f"tables/{block.name}.csv", as_csv(numbers))
            output.write(
                f"tables/{block.name}.md", markdown.table(shown.frame, shown.marked) + "\n"
            )
            output.write(f"tables/{block.name}.tex", latex.table_floats(shown, inches))
        elif isinstance(block, Data):
            output.write(f"tables/{block.name}.csv", as_csv(block.frame))
    output.write(PAGE, _render_page(run, sections, pictures))
    output.write("tables/trials.csv", as_csv(run.trials))
    if run.searches:
        output.write("tables/tuning.csv", as_csv(run.tuning))
    if not run.table:
        output.write("tables/generations.parquet", as_parquet(run.generations))
    if len(run.finished):
        for file in find_problem(run.game).extra_files(run, sections):
            write = output.write_with_discussion if file.editable else output.write
            write(file.path, file.content)


def _write_chart(chart: Chart, inches: float, output: ReportFiles) -> bytes:
    """Returns its PNG."""
    png = theme.render(theme.laid_out(chart.figure), "png")
    output.write(f"figures/{chart.name}.png", png)
    output.write(f"figures/{chart.name}.pdf", theme.render(chart.figure, "pdf"))
    output.write(f"figures/{chart.name}.tex", latex.figure_float(chart, inches))
    if chart.svg:
        output.write(f"figures/{chart.name}.svg", chart.svg)
    return png


def _picture(figure: Figure, png: bytes) -> _Picture:
    narrow = for_a_phone(figure)
    phone = _as_address(theme.render(theme.laid_out(narrow), "png")) if narrow else ""
    return _Picture(_as_address(png), figure.get_figwidth(), phone)


def _as_address(png: bytes) -> str:
    """Lossless WebP has the same pixels in half the bytes."""
    image, buffer = Image.open(io.BytesIO(png)), io.BytesIO()
    if max(image.size) > _LONGEST_WEBP_SIDE:
        return f"data:image/png;base64,{base64.b64encode(png).decode()}"
    image.save(buffer, "webp", lossless=True, method=1, quality=0)
    return f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _render_page(run: Run, sections: Sequence[Section], pictures: Mapping[str, _Picture]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("experiments.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "cell": cell_text,
        "minus": with_minus,
        "figures": numeric_columns,
        "anchor": lambda title: re.sub(r"\W+", "-", title.lower()).strip("-"),
        "letters": _least_letters,
    }
    groups = len({setup.group for setup in run.setups.values()})
    setups = counted(len(run.setups), "setup") + (f" in {groups:,} groups" if groups > 1 else "")
    counts = setups, counted(len(run.trials), "trial")
    seed = "" if run.seed is None else f"seed {run.seed}"
    return templates.get_template("report.html").render(
        run=run,
        facts=filter(None, [find_problem(run.game).topic(), *counts, seed]),
        sections=sections,
        numbers=numbering_of(sections),
        pictures=pictures,
        most_rows=_MOST_ROWS_SHOWN,
        longest_word=_LONGEST_WORD,
    )


def _least_letters(frame: pd.DataFrame) -> int:
    """The table's width if every cell wraps, with the gaps. Print fits its font to this."""
    longest = (
        max(map(len, " ".join(map(cell_text, [name, *cells])).split()), default=0)
        for name, cells in frame.head(_MOST_ROWS_SHOWN).items()
    )
    return sum(min(each, _LONGEST_WORD) + 2 for each in longest)


def as_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula, such as `+ white 10`, gets a `'` first."""
    safe = frame.copy()
    for column in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[column]):
            safe[column] = safe[column].astype(object).map(_as_text)
    text = safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")
    return text if text.isascii() else f"\N{BYTE ORDER MARK}{text}"  # Excel needs it for UTF-8.


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and re.match(r"[\t\r]|\s*[-+=@]", cell)
    return f"'{cell}" if risky else cell
