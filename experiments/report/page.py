"""The report as one HTML page, which needs no other file and no network."""

import base64
import re
from collections.abc import Mapping, Sequence

import jinja2

from experiments.plots.theme import DPI
from experiments.problem import find_problem
from experiments.report.blocks import Section, cell_text, numbers_of, with_minus
from experiments.report.exports import numeric_columns
from experiments.store.run import Run
from experiments.wording import counted

_MOST_ROWS_SHOWN = 200
# CSS pixels to an inch of a figure. Its 8 pt text is 11.3 px at the least, and 14 px given room.
_LEAST_SCALE, _MOST_SCALE = 102, 126


def render_page(run: Run, sections: Sequence[Section], pictures: Mapping[str, bytes]) -> str:
    """`pictures` holds each chart's PNG, by name."""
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
        "base64": lambda data: base64.b64encode(data).decode(),
        "size": _size,
    }
    counts = counted(len(run.setups), "setup"), counted(len(run.trials), "trial")
    return templates.get_template("report.html").render(
        run=run,
        facts=filter(None, [find_problem(run.game).topic(), *counts, f"seed {run.seed}"]),
        sections=sections,
        numbers=numbers_of(sections),
        pictures=pictures,
        most_rows=_MOST_ROWS_SHOWN,
    )


def _size(png: bytes) -> str:
    inches = int.from_bytes(png[16:20]) / DPI  # The width's place in a PNG's header.
    return f"min-width:{inches * _LEAST_SCALE:.0f}px;max-width:{inches * _MOST_SCALE:.0f}px"
