"""`python -m experiments.report DIR`: rebuild a report from its run folder alone."""

from pathlib import Path
from typing import Annotated

import typer

from evoplay.cli import new_app, run_app
from experiments.command import finish

app = new_app()


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")],
) -> None:
    """Rebuild DIR/report.html, with its figures and tables. The run may still be in progress."""
    from experiments.store.run import load_run

    finish(load_run(folder), folder)


if __name__ == "__main__":
    run_app(app, "experiments.report")
