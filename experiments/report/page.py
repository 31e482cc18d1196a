"""The report as one HTML page, which needs no other file and no network."""

import base64
import re
from collections.abc import Mapping, Sequence

import jinja2

from experiments.report.blocks import Chart, Section, Table, cell_text, unfolded
from experiments.report.exports import numeric_columns
from experiments.store.run import Run

_MOST_ROWS_SHOWN = 200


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
        "figures": numeric_columns,
        "anchor": lambda title: re.sub(r"\W+", "-", title.lower()).strip("-"),
    }
    blocks = [block for section in sections for block in unfolded(section.blocks)]
    charts = [block.name for block in blocks if isinstance(block, Chart)]
    tables = [block.name for block in blocks if isinstance(block, Table)]
    return templates.get_template("report.html").render(
        run=run,
        sections=sections,
        charts=charts,
        tables=tables,
        pictures={name: base64.b64encode(data).decode() for name, data in pictures.items()},
        most_rows=_MOST_ROWS_SHOWN,
    )
