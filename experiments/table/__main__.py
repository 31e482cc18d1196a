"""`python -m experiments.table FILE`: the report of a table of results from any tool."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evoplay.cli import new_app, run_app
from evoplay.progress import Progress
from experiments.command import finish

app = new_app()


@app.command()
def table(
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV file with a row for each trial.")],
    setup: Annotated[
        list[str],
        Option(
            metavar="COLUMN",
            help="The column that names the method. If each method has a column of its own, "
            "repeat this for each of them.",
        ),
    ],
    measure: Annotated[
        str,
        Option(
            metavar="COLUMN",
            help="The column to compare. If each method has a column, a name for their numbers.",
        ),
    ],
    better: Annotated[str, Option(metavar="lower|higher", help="Which values are better.")],
    group_by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="The column that names the data set. May be repeated."),
    ] = None,
    paired_by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="Rows with equal values here are pairs. Without it, rows are unpaired. May be "
            "repeated.",
        ),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="METHOD", help="By default, the table's first method.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For the report. By default, a new folder in runs.")
    ] = None,
) -> None:
    """Compare the methods in a table of results, and write a report with figures and tables."""
    with Progress("Reading the table") as progress:
        from experiments.table.loading import load_table

        run = load_table(
            file,
            setup=setup,
            measure={"column": measure, "better": better.lower()},
            group_by=group_by,
            paired_by=paired_by,
            baseline=baseline,
            out=out,
        )
        progress.begin("Writing the report")
        finish(run, out or run.folder)


if __name__ == "__main__":
    run_app(app, "experiments.table")
