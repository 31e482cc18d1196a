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
        Option(
            metavar="COLUMN",
            help="The column that names the data set or problem. Methods are compared within "
            "each, and ranked over all. May be repeated.",
        ),
    ] = None,
    paired_by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="The column whose equal values make pairs, such as a fold. Give it only if "
            "such rows really share something. Without it, rows are unpaired. May be repeated.",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(
            metavar="METHOD",
            help="The method that the others are compared with. [default: the first]",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The report's folder. [default: one in runs, named after FILE]"),
    ] = None,
) -> None:
    """Compare the methods in a table of results from any tool, and write a report.

    Cells may be separated by commas, semicolons, tabs, | or spaces. The header is the first line
    that has the columns that you name, in any letter case. An empty cell, NA, NaN or - is a trial
    without a result, which counts against its method. What could be misread is refused, with its
    line and exit status 2. The limits are 50 MB and 5 million cells.

    Examples:
        python -m experiments.table results.csv --setup method --measure error \\
            --better lower --group-by dataset --out runs/results
    """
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
