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
        typer.Option(
            metavar="WIDTH",
            help="The width of figures and LaTeX tables: column (3.3 inches), page (6.9), or "
            "a number of inches. [default: the study's, or page]",
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TABLE=A,B",
            help="The headings that a table's LaTeX and Markdown files keep. May be repeated.",
        ),
    ] = None,
) -> None:
    """Write DIR/report.html again, with its figures and tables.

    It needs only the folder, and never runs the code in it. The study may still be running.

    The exit status is 1 if a trial failed, and 2 for bad input.

    Examples:
        python -m experiments.report runs/methods
        python -m experiments.report runs/methods --width column
        python -m experiments.report runs/methods --columns summary=Setup,Mean
    """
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
