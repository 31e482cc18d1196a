"""The command line that every study shares. It imports little, so --help is quick."""

from __future__ import annotations

import gc
import inspect
import signal
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from evoplay.cli import new_app, notify, run_app
from evoplay.errors import EvoplayError
from evoplay.files import user_path
from evoplay.progress import Progress

if TYPE_CHECKING:
    from experiments.planning.plan import StudyPlan
    from experiments.store.run import Run
    from experiments.store.shards import Shard

TRIALS_FAILED = 1
INTERRUPTED = 130

_HELP = """{summary}

The trials run in parallel, and each is stored in the run folder. The command prints a summary, and
writes report.html there. After Ctrl-C or a kill, the same command carries on. With more trials or a
new setup, only what is new runs.

A study can run code, also in a dry run. Read a stranger's study as you would their script.

The exit status is 0 for success, 1 if a trial failed, 2 for bad input or a full disk, and 130 after
Ctrl-C.

Examples:
{examples}"""


@dataclass(frozen=True)
class Flag:
    """A game's own option, which is short for `--set KEY=VALUE`."""

    name: str
    key: str
    help: str
    text: bool = False
    """Take the value as it is typed, even if it looks like a number. Otherwise it is a number."""


def run_command(
    module: str,
    *,
    game: str | None,
    default_study: str | None,
    summary: str,
    examples: Sequence[str] = (),
    flags: Sequence[Flag] = (),
) -> None:
    """`examples` are the words that follow the command."""

    def command(
        study: Annotated[
            str | None,
            Argument(
                metavar="STUDY",
                help="A TOML file, the name of a bundled study, or a run folder. A folder's "
                "study is carried on, or with --out repeated.",
            ),
        ] = default_study,
        out: Annotated[
            Path | None,
            Option(
                metavar="DIR",
                help="The run folder. Without --out, another seed or setting gets its own, such as "
                "runs/coursework-seed-2. [default: runs/STUDY]",
            ),
        ] = None,
        trials: Annotated[
            str | None,
            Option(
                metavar="N",
                help='Trials for each setup, in place of those of the study. "all" plays every '
                "secret of a small Mastermind game.",
            ),
        ] = None,
        jobs: Annotated[
            int | None,
            Option(
                metavar="N",
                help="Worker processes, at most 512. With 1, one trial runs at a time. "
                "[default: one for each core]",
            ),
        ] = None,
        seed: Annotated[int | None, Option(metavar="S", help="Replaces the study's seed.")] = None,
        assignments: Annotated[
            list[str] | None,
            Option(
                "--set",
                metavar="KEY=VALUE",
                help="Change a setting in every setup (population=50, selection.size=5), or a "
                "key of the study (baseline=fast, setups.fast.population=50, "
                "grid.population=[50,100]). May be repeated.",
            ),
        ] = None,
        scheduler: Annotated[
            str | None,
            Option(
                metavar="ADDRESS",
                help="Run the trials on the Dask cluster at this address, such as "
                "tcp://127.0.0.1:8786. Dask has no password, so keep the cluster private.",
            ),
        ] = None,
        shard: Annotated[
            str | None,
            Option(
                metavar="K/N",
                help="Run only the Kth of N shares of the trials, and write no report. Shards "
                "may run at the same time, also in one folder. Give them all the same study and "
                "options. Not with --rerun, `ranges`, or `least` and `most` trials.",
            ),
        ] = None,
        rerun: Annotated[
            bool,
            Option(
                "--rerun",
                help="Run a setup afresh if its settings, seed or code changed since its "
                "trials were stored. The old files stay. Without this, such a folder is refused.",
            ),
        ] = False,
        dry_run: Annotated[
            bool,
            Option(
                "--dry-run",
                help="Check the study and the folder, try your own code on a tiny run, count "
                "the trials, and warn if they are too few. Write nothing.",
            ),
        ] = False,
        listing: Annotated[
            bool,
            Option(
                "--list",
                help="List the bundled studies. A game's own command also lists its settings "
                "and their choices.",
            ),
        ] = False,
        copy: Annotated[
            bool, Option("--copy", help="Copy the bundled STUDY here, or to --out, to edit it.")
        ] = False,
        **own: str | None,  # The game's flags, which are added to the signature below.
    ) -> None:
        if listing:
            return _list(game)
        if study is None:
            raise EvoplayError("name a study: a TOML file, or one of those that --list shows")
        out = out and user_path(out)
        if copy:
            return _copy(module, game, study, out)
        with Progress("Reading the study") as progress:
            from experiments.planning.plan import plan_study
            from experiments.store.shards import Shard

            part = None if shard is None else Shard.read(shard)
            overrides = _overrides(assignments or [], flags, own, trials, seed)
            plan = plan_study(study, overrides, game)
            folder = out or plan.default_folder
            if dry_run:
                progress.begin("Checking the study")
                return _dry_run(plan, folder, jobs, part, rerun=rerun)
            return _run(plan, folder, jobs, scheduler, part, progress, rerun=rerun)

    _add_flags(command, flags)
    app = new_app()
    typed = "\n".join(f"python -m {module} {each}".rstrip() for each in examples)
    app.command(help=_HELP.format(summary=summary, examples=typed))(command)
    run_app(app, module)


def finish(run: Run, folder: Path, **report_options: Any) -> None:
    """Write the report, and print the summary and warnings. The status tells of failed trials."""
    from experiments.report.build import write_report
    from experiments.report.terminal import print_summary

    gc.freeze()  # Or each collection, and Python's exit, would visit all the libraries' objects.
    with warnings.catch_warnings():  # Python's own form would add a line of our source.
        warnings.showwarning = lambda message, *_, **__: notify(f"Warning: {message}")
        page = write_report(run, **report_options)
    print_summary(run, folder / page.name)
    if len(run.finished) < len(run.trials):
        raise typer.Exit(TRIALS_FAILED)


def _add_flags(command: Any, flags: Sequence[Flag]) -> None:
    signature = inspect.signature(command, eval_str=True)
    parameters = list(signature.parameters.values())[:-1]
    for place, flag in enumerate(flags):
        option = Option(flag.name, metavar="TEXT" if flag.text else "N", help=flag.help)
        parameters.append(
            inspect.Parameter(
                f"flag{place}",
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[str | None, option],
            )
        )
    command.__signature__ = signature.replace(parameters=parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}


def _overrides(
    assignments: Sequence[str],
    flags: Sequence[Flag],
    typed: dict[str, str | None],
    trials: str | None,
    seed: int | None,
) -> dict[str, Any]:
    from evoplay.assignments import parse_assignment, parse_value

    overrides = dict(map(parse_assignment, assignments))
    for place, flag in enumerate(flags):
        if (value := typed[f"flag{place}"]) is not None:
            overrides[flag.key] = value if flag.text else parse_value(value)
    given = {"trials": trials and trials.lower(), "seed": seed}
    return overrides | {key: value for key, value in given.items() if value is not None}


def _list(game: str | None) -> None:
    from experiments.listing import catalogue
    from experiments.problem import find_problem

    print("\n".join(catalogue(find_problem(game) if game else None)))


def _copy(module: str, game: str | None, study: str, out: Path | None) -> None:
    from experiments.planning.study import copy_bundled

    file = copy_bundled(study, out, game)
    print(f"Wrote {file}. Edit it, then run: python -m {module} {file}")


def _dry_run(
    plan: StudyPlan, folder: Path, jobs: int | None, shard: Shard | None, *, rerun: bool
) -> None:
    from experiments.listing import dry_run
    from experiments.running.runner import checked_jobs

    checked_jobs(jobs)
    print("\n".join(dry_run(plan, folder, shard, rerun=rerun)))


def _run(
    plan: StudyPlan,
    folder: Path,
    jobs: int | None,
    scheduler: str | None,
    shard: Shard | None,
    progress: Progress,
    *,
    rerun: bool,
) -> None:
    from experiments.running.runner import running

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # As a batch system ends a job.
    try:
        with running(plan, folder, jobs, scheduler, shard, rerun=rerun, progress=progress) as run:
            if shard:
                _finish_shard(run, folder, shard)
            else:
                progress.begin("Writing the report")
                finish(run, folder)
    except KeyboardInterrupt:
        notify(f"\nStopped. The finished trials are in {folder}; the same command carries on.")
        gc.freeze()  # Or Python would search all of numba's objects for garbage before it ends.
        raise typer.Exit(INTERRUPTED) from None


def _finish_shard(run: Run, folder: Path, shard: Shard) -> None:
    from experiments.store.shards import shares

    share = shares(list(run.setups.values()), shard)
    stored = run.finished[["setup", "trial"]].itertuples(index=False)
    done, wanted = (
        sum(number in share[name] for name, number in stored),
        sum(map(len, share.values())),
    )
    print(f"Shard {shard} has finished {done:,} of its {wanted:,} trials.")
    print(
        f"{folder} holds {len(run.finished):,} of the study's {len(run.trials) + run.missing:,}. "
        "When all shards have ended, run `python -m experiments.report` on their folder. If each "
        "has its own, run `python -m experiments.merge`."
    )
    if done < wanted:
        raise typer.Exit(TRIALS_FAILED)
