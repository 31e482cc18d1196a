"""`python -m experiments.report DIR`: rebuild a report from its run folder alone."""

from pathlib import Path
from typing import Annotated

import typer

from evoplay.cli import new_app, run_app
from evoplay.files import user_path
from evoplay.progress import Progress
from experiments.command import finish

app = new_app()


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")],
    width: Annotated[
        str | None,
        typer.Option(metavar="W", help="Of figures and LaTeX tables: column, page, or inches."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TABLE=A,B",
            help="The headings that a table's LaTeX and Markdown files keep. May be repeated.",
        ),
    ] = None,
) -> None:
    """Rebuild DIR/report.html, with its figures and tables. The run may still be in progress."""
    pairs = (each.partition("=") for each in columns or [])
    chosen = {name.strip(): text.split(",") if text else [] for name, _, text in pairs}
    with Progress("Reading the results") as progress:
        from evoplay.assignments import parse_value
        from experiments.store.run import load_run

        run = load_run(user_path(folder))
        progress.begin("Writing the report")
        finish(run, folder, width=width and parse_value(width.lower()), columns=chosen)


if __name__ == "__main__":
    run_app(app, "experiments.report")
