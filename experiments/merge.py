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
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the result.")],
) -> None:
    """Join shards, further trials, or different setups of one problem, and write their report."""
    with Progress("Merging") as progress:
        from experiments.merging import merge_runs

        run = merge_runs(folders, out, report=False)
        progress.begin("Writing the report")
        finish(run, out)


if __name__ == "__main__":
    run_app(app, "experiments.merge")
