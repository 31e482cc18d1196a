"""Running a study: whatever its folder still lacks."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import joblib

from evoplay.cli import notify
from evoplay.errors import EvoplayError, checked_whole
from evoplay.seeding import derive_seed
from experiments.planning.plan import StudyPlan, plan_study
from experiments.planning.study import StudySource
from experiments.problem import Trial
from experiments.running.dispatch import Workers, local_workers, run_tasks
from experiments.running.progress import progress_bar
from experiments.running.worker import Outcome, Task, warm_up_once
from experiments.store.folder import FolderContents, check_folder, locked, read_contents, some_of
from experiments.store.manifest import write_manifest
from experiments.store.trial_files import TrialFiles

if TYPE_CHECKING:
    from experiments.store.run import Run

MAX_JOBS = 512


def run_study(
    study: StudySource,
    out: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    trials: int | Literal["all"] | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    rerun: bool = False,
    report: bool = True,
    progress: bool = True,
) -> Run:
    """Run the trials that the folder `out` lacks, write its report, and return the results.

    `study` is a TOML file, the name of a bundled study, or a dict with a file's keys. The other
    arguments are the command line's options; `overrides` is `--set`. A trial that raises stops
    nothing: its message is in the `error` column of `run.trials`.
    """
    given = {
        key: each for key, each in {"trials": trials, "seed": seed}.items() if each is not None
    }
    plan = plan_study(study, {**(overrides or {}), **given})
    folder = plan.default_folder if out is None else Path(out)
    with running(plan, folder, jobs, scheduler, rerun=rerun, progress=progress) as run:
        if report:
            from experiments.report.build import write_report  # Plotting is slow to import.

            write_report(run)
    return run


@contextlib.contextmanager
def running(
    plan: StudyPlan,
    folder: Path,
    jobs: int | None,
    scheduler: str | None,
    *,
    rerun: bool,
    progress: bool,
) -> Iterator[Run]:
    """Run the missing trials, and hold the folder while the caller uses the results."""
    jobs = checked_jobs(jobs)
    check_folder(folder, plan.manifest, rerun=rerun)  # A refused folder gets no lock file.
    with locked(folder):
        for notice in check_folder(folder, plan.manifest, rerun=rerun):
            notify(notice)
        write_manifest(folder, plan.manifest)
        contents = read_contents(folder, plan.manifest)
        _tell_contents(contents, plan, folder, progress=progress)
        if contents.finished < plan.manifest.trials:
            _run_missing(plan, folder, contents, jobs, scheduler, progress=progress)
        from experiments.store.run import load_run  # Not before: pandas would delay the trials.

        run = load_run(folder)
        if len(errors := run.trials["error"].dropna()):
            notify(f"{len(errors):,} of {len(run.trials):,} trials failed. The first error:")
            notify(f"  {ascii(errors.iloc[0])[1:-1]}")
        yield run


def checked_jobs(jobs: int | None) -> int:
    if jobs is None or jobs == -1:
        return int(joblib.cpu_count())
    return checked_whole("jobs, unless it is -1 for every core,", jobs, 1, MAX_JOBS)


def _tell_contents(
    contents: FolderContents, plan: StudyPlan, folder: Path, *, progress: bool
) -> None:
    if contents.damaged:
        notify(f"Damaged, and run again: {some_of(contents.damaged, 20)}")
    if contents.failed:
        notify(f"Trials that failed before are tried again: {contents.failed:,}.")
    if contents.finished and progress:
        notify(f"{folder} already holds {contents.finished:,} of {plan.manifest.trials:,} trials.")


def _run_missing(
    plan: StudyPlan,
    folder: Path,
    contents: FolderContents,
    jobs: int,
    scheduler: str | None,
    *,
    progress: bool,
) -> None:
    files = {setup.name: TrialFiles(folder, setup) for setup in plan.manifest.setups}
    for each in files.values():
        each.remove_drafts()
    if scheduler is None:
        _compile(plan, contents)
    jobs = min(jobs, max(2, plan.manifest.trials - contents.finished))
    with (
        _workers(jobs, scheduler) as workers,
        progress_bar(contents.finished, plan.manifest.trials, shown=progress) as advance,
    ):

        def store(outcome: Outcome) -> None:
            try:
                files[outcome.setup].write(outcome.number, outcome.encoded)
            except OSError as error:
                raise EvoplayError(
                    f"cannot store a trial in {folder}: {error.strerror}. The finished trials are "
                    "kept, and the same command carries on"
                ) from None
            advance(outcome.failed)

        run_tasks(_missing_tasks(plan, contents), workers, store)


def _workers(jobs: int, scheduler: str | None) -> contextlib.AbstractContextManager[Workers]:
    if scheduler is None:
        return local_workers(jobs)
    try:
        from experiments.running.cluster import cluster_workers
    except ImportError:
        raise EvoplayError('a cluster needs Dask: pip install "dask[distributed]"') from None
    return cluster_workers(scheduler)


def _compile(plan: StudyPlan, contents: FolderContents) -> None:
    """Once here, so that the workers only load the result.

    A user's own code is left to the workers, where a crash costs only one trial.
    """
    for setup in plan.manifest.setups:
        if not setup.own_code and not all(contents.done[setup.name]):
            warm_up_once(plan.problem, plan.packed[setup.name], setup.fingerprint)


def _missing_tasks(plan: StudyPlan, contents: FolderContents) -> Iterator[Task]:
    """Trial by trial across the setups, so that a run in progress can already compare them."""
    setups = [(setup, setup.fingerprint) for setup in plan.manifest.setups]
    for number in range(max(setup.trials for setup, _ in setups)):
        setups = [(setup, fingerprint) for setup, fingerprint in setups if number < setup.trials]
        seed = derive_seed(plan.manifest.seed, "trial", number)
        for setup, fingerprint in setups:
            if not contents.done[setup.name][number]:
                trial = Trial(number, seed, setup.exhaustive)
                settings = plan.packed[setup.name]
                yield Task(plan.problem, settings, setup.name, fingerprint, setup.evoplay, trial)
