"""`python -m experiments.merge DIR... --out DIR`: join run folders into one."""

from pathlib import Path
from typing import Annotated

import typer

from evoplay.cli import new_app, run_app
from evoplay.progress import Progress
from experiments.command import finish

app = new_app()


@app.command()
def merge(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The run folders.")],
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR", help="The folder for the result. You can merge into it again later."
        ),
    ],
) -> None:
    """Join run folders into one, and write its report.

    The folders may hold shards, further trials, or different setups of one problem. They are never
    changed, and their code is never run. The first gives the title and the report's options. A
    trial that several folders have counts once, and a success replaces a failure.

    Folders that disagree about the game, the seed, a setup or a trial's result are refused before
    anything is written. So is a study with `ranges`, or with `least` and `most` trials.

    The exit status is 1 if a trial failed, and 2 for bad input.

    Examples:
        python -m experiments.merge runs/a runs/b --out runs/all
    """
    with Progress("Merging") as progress:
        from experiments.merging import merge_runs

        run = merge_runs(folders, out, report=False)
        progress.begin("Writing the report")
        finish(run, out)


if __name__ == "__main__":
    run_app(app, "experiments.merge")
