"""Running a study: whatever its folder still lacks."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import joblib

from evoplay.cli import notify
from evoplay.errors import EvoplayError, checked_whole
from evoplay.files import user_path
from evoplay.progress import Progress, Stage
from experiments.planning.joining import without_general_measure
from experiments.planning.measures import check_headline
from experiments.planning.plan import StudyPlan, plan_study
from experiments.planning.study import StudySource
from experiments.running.dispatch import run_tasks
from experiments.running.keeping import keep, studies_to_keep
from experiments.running.progress import following_trials
from experiments.running.replay import check_new, check_stored, compare_with_original, refuse_copies
from experiments.running.session import Pool, Session
from experiments.running.stopping import latest_look, most_trials, next_look
from experiments.running.tuning import Tuning
from experiments.running.worker import Outcome, Task
from experiments.store.checkpoints import CheckpointFile, checkpoint_files
from experiments.store.folder import (
    FolderContents,
    Resumption,
    check_folder,
    locked,
    read_contents,
    storing_in,
)
from experiments.store.manifest import WHY_NOT_IN_PARTS, Manifest, Setup, write_manifest
from experiments.store.report_files import remove_report
from experiments.store.shards import Shard
from experiments.store.trial_files import TrialFiles, decode, remove_temporary_files
from experiments.wording import listed

if TYPE_CHECKING:
    from experiments.store.run import Run

MAX_JOBS = 512


def run_study(
    study: StudySource,
    out: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    trials: int | Literal["all"] | Mapping[str, int] | None = None,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    shard: tuple[int, int] | None = None,
    rerun: bool = False,
    report: bool = True,
    progress: bool = True,
) -> Run:
    """Run the trials that a study's folder lacks, write its report, and return the results.

    A trial that raises stops nothing: its message is in the `error` column of `run.trials`.

    Your own `trial` gets a seed below 2³², with which `random.seed` and `numpy.random.seed` have
    been called. So those two calls repeat a trial outside the study. Its other parameters are
    checked by their annotations, such as `Annotated[int, Field(ge=1)]`. One whose default is a
    function takes `module:function`. A dry run calls a `trial` only if it yields, and only up to
    its first row.

    Args:
        study: A TOML file, the name of a bundled study, or a dict with a file's keys. It names a
            `game`, or your own `trial` function and its `measure`. A run folder is a study too,
            and this runs the code that it keeps.
        out: The run folder. By default `runs/` and the study's name, or the given run folder.
        jobs: Worker processes, by default one a core. With 1, one trial runs at a time.
        trials: Replaces the study's number of trials, in every setup. It may be
            `{"least": 10, "most": 200}`, which goes on until the comparisons are settled.
        seed: Replaces the study's seed.
        overrides: Settings for every setup, or keys of the study, as `--set` takes them:
            `{"population": 50, "setups.fast.generations": 5}`.
        scheduler: The address of a Dask cluster to run the trials on.
        shard: Run only this share of the trials: `(3, 20)` is the third of 20. Shards may run at
            the same time, also in one folder. They write no report.
        rerun: Run afresh the setups whose stored trials are stale.
        report: Whether to write the report.
        progress: Whether to show progress: a bar in a terminal or a notebook, and lines in a log.

    Returns:
        The results, with their statistics.

    Raises:
        EvoplayError: The study is not valid, or would displace other results in the folder.

    Example:
        >>> def throw(seed, *, dice: int = 1):
        ...     import random
        ...     return {"eyes": sum(random.randint(1, 6) for _ in range(dice))}
        >>> measure = {"column": "eyes", "better": "higher"}
        >>> study = {"trial": throw, "measure": measure, "grid": {"dice": [1, 3]}}
        >>> run_study(study, jobs=1, report=False).compare()["verdict"][0]
        'better'
    """
    given = {
        key: each for key, each in {"trials": trials, "seed": seed}.items() if each is not None
    }
    with Progress("Reading the study", shown=progress) as display:
        plan = plan_study(study, {**(overrides or {}), **given})
        folder = plan.default_folder if out is None else user_path(out)
        part = None if shard is None else Shard.read(shard)
        with running(plan, folder, jobs, scheduler, part, rerun=rerun, progress=display) as run:
            if report and not part:
                display.begin("Writing the report")
                from experiments.report.build import write_report  # Plotting is slow to import.

                write_report(run)
    return run


@contextlib.contextmanager
def running(
    plan: StudyPlan,
    folder: Path,
    jobs: int | None,
    scheduler: str | None,
    shard: Shard | None = None,
    *,
    rerun: bool,
    progress: Progress,
) -> Iterator[Run]:
    """Run the missing trials, and hold the folder while the caller uses the results."""
    jobs = checked_jobs(jobs)
    check_shard(plan, shard, rerun=rerun)
    if not plan.searches:  # Checked first, so that a refused folder gets no lock file.
        check_folder(folder, plan.manifest, plan.resume_rules, rerun=rerun)
    # Shards need no lock: each writes its own trials, and the other files are the same for all.
    with contextlib.nullcontext() if shard else locked(folder):
        with (
            following_trials(progress) as progress_folder,
            Pool(plan.problem, jobs, scheduler, progress_folder).opened() as pool,
        ):
            _run_stages(plan, folder, pool, shard, progress, rerun=rerun)
        progress.begin("Reading the results")
        from experiments.store.run import load_run  # Not before: pandas would delay the trials.
        from experiments.store.tables import failures_in

        run = load_run(folder)
        if len(errors := failures_in(run.trials)):
            notify(f"{len(errors):,} of {len(run.trials):,} trials failed. The first error:")
            notify(f"  {ascii(errors.iloc[0])[1:-1]}")
        yield run


def check_shard(plan: StudyPlan, shard: Shard | None, *, rerun: bool) -> None:
    if shard and rerun:
        raise EvoplayError(
            "a shard cannot take --rerun, since it would discard what the others have just run. "
            "Give the shards a new folder"
        )
    if shard and plan.manifest.is_adaptive:
        raise EvoplayError(
            f"this study cannot run in shards: {WHY_NOT_IN_PARTS}. Run it as one job or with "
            "--scheduler, or give it fixed settings and a fixed --trials"
        )


def _run_stages(
    plan: StudyPlan,
    folder: Path,
    pool: Pool,
    shard: Shard | None,
    progress: Progress,
    *,
    rerun: bool,
) -> None:
    """Check all that is stored, and only then tune, and run the trials of each look."""
    progress.begin("Checking the study and its stored trials")
    tuning = Tuning(plan, folder, pool, rerun=rerun)
    plan = tuning.with_stored_choices()
    resumption = check_stored(plan, folder, Session(plan, pool), shard, rerun=rerun)
    resumption = _with_stored_measures(resumption, folder)
    plan = tuning.awaited_in(dataclasses.replace(plan, manifest=resumption.manifest))
    for notice in (*plan.report_mistakes, *tuning.notices, *resumption.notices):
        notify(notice)
    kept = studies_to_keep(plan, pool)
    if tuning.unfinished:
        _prepare(folder, plan, resumption.earlier, shard, is_unfinished=True)
        keep(kept, plan, folder)
    plan = tuning.finish(plan, progress)
    plan = dataclasses.replace(plan, manifest=latest_look(plan.manifest, folder))
    contents = read_contents(folder, plan.manifest, shard)
    _prepare(
        folder, plan, resumption.earlier, shard, is_unfinished=contents.finished < contents.wanted
    )
    keep(kept, plan, folder)
    _announce_contents(contents, folder, progress=progress.shown)
    if contents.finished == contents.wanted:
        return
    files = _checkpoint_files(plan, folder).items()
    resumed = {name for name, file in files if file(0).path.parent.exists()}
    has_looks = bool(plan.manifest.looks)
    total = most_trials(plan.manifest) if has_looks else contents.wanted
    stage = progress.begin("Trials", total, done=contents.finished, is_upper_bound=has_looks)
    _run_missing(Session(plan, pool), folder, contents, stage)
    if not has_looks:
        progress.begin("Checking the new trials")
    manifest = check_new(plan, folder, contents, resumption, Session(plan, pool), resumed)
    plan = _run_later_looks(dataclasses.replace(plan, manifest=manifest), folder, pool, stage)
    keep(kept, plan, folder)
    compare_with_original(plan, folder)


def _run_later_looks(plan: StudyPlan, folder: Path, pool: Pool, stage: Stage) -> StudyPlan:
    while longer := next_look(plan.manifest, folder):
        write_manifest(folder, longer)
        contents = read_contents(folder, longer, None)
        for setup in plan.manifest.setups:  # Those that failed are not tried again at every look.
            contents.done[setup.name].update(range(setup.trials))
        plan, stage.total = dataclasses.replace(plan, manifest=longer), most_trials(longer)
        _run_missing(Session(plan, pool), folder, contents, stage)
    stage.total, stage.is_upper_bound = stage.done, False
    return plan


def _with_stored_measures(resumption: Resumption, folder: Path) -> Resumption:
    """A study that goes on from trials without the general measure is judged as it was."""
    earlier = resumption.earlier.setups if resumption.earlier else []
    lacking = {each.name for each in earlier if not each.scoring.general}
    if not any(
        each.scoring.general and each.name in lacking and TrialFiles(folder, each).numbers()
        for each in resumption.manifest.setups
    ):
        return resumption
    notice = "These trials are older than the general score. For that, choose a new folder."
    manifest = without_general_measure(resumption.manifest)
    return dataclasses.replace(resumption, manifest=manifest, notices=[*resumption.notices, notice])


def checked_jobs(jobs: int | None) -> int:
    if jobs is None or jobs == -1:
        return int(joblib.cpu_count())
    return checked_whole("jobs, unless it is -1 for every core,", jobs, 1, MAX_JOBS)


def _prepare(
    folder: Path,
    plan: StudyPlan,
    earlier: Manifest | None,
    shard: Shard | None,
    *,
    is_unfinished: bool,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if is_unfinished or _reported(earlier) != _reported(plan.manifest):
        with contextlib.suppress(FileNotFoundError):  # Another shard is removing it too.
            remove_report(folder)
    if plan.manifest != earlier:
        write_manifest(folder, plan.manifest)
    if not shard:
        remove_temporary_files(folder)


def _reported(manifest: Manifest | None) -> list[Any]:
    """What decides the numbers in a report."""
    if manifest is None:
        return []
    setups = [
        (s.name, s.fingerprint, s.trials, s.baseline, s.headline.column) for s in manifest.setups
    ]
    return [setups, manifest.looks, manifest.margin]


def _announce_contents(contents: FolderContents, folder: Path, *, progress: bool) -> None:
    if contents.damaged:
        notify(f"Damaged, and run again: {listed(contents.damaged, most=21)}")
    if contents.failed:
        notify(f"Trials that failed before are tried again: {contents.failed:,}.")
    if contents.finished and progress:
        notify(f"{folder} already holds {contents.finished:,} of {contents.wanted:,} trials.")


def _run_missing(session: Session, folder: Path, contents: FolderContents, stage: Stage) -> None:
    plan = session.plan
    files = {setup.name: TrialFiles(folder, setup) for setup in plan.manifest.setups}
    checkpoints = _checkpoint_files(plan, folder)
    unfinished = [
        each
        for each in plan.manifest.setups
        if len(contents.done[each.name]) < len(contents.share[each.name])
    ]
    if not unfinished:
        return
    workers = session.pool.workers(
        map(session.task, unfinished), contents.wanted - contents.finished
    )
    setups = {setup.name: setup for setup in unfinished}
    successes = dict.fromkeys(setups, 0)

    def store(outcome: Outcome) -> None:
        with storing_in(folder):
            files[outcome.setup].write(outcome.number, outcome.encoded)
            _keep_or_drop(checkpoints[outcome.setup](outcome.number), outcome)
        successes[outcome.setup] += not outcome.failed
        # These checks come early, so that a faulty study wastes few trials.
        if successes[outcome.setup] == 1 and not outcome.failed and plan.names_measure:
            check_headline(setups[outcome.setup], decode(outcome.encoded))
        if successes[outcome.setup] == 2:
            refuse_copies(folder, setups[outcome.setup], plan.manifest.seed_of)
        stage.advance(failed=outcome.failed, seconds=outcome.seconds)

    def tasks() -> Iterator[Task]:
        for setup, number in _missing(unfinished, contents):
            file = workers.checkpoint_for(checkpoints[setup.name](number))
            yield session.task(setup, number, checkpoint=file)

    run_tasks(tasks(), workers, store)


def _checkpoint_files(plan: StudyPlan, folder: Path) -> dict[str, Callable[[int], CheckpointFile]]:
    return {
        each.name: checkpoint_files(folder, each, plan.resume_rules[each.name].free_length_keys)
        for each in plan.manifest.setups
    }


def _keep_or_drop(file: CheckpointFile, outcome: Outcome) -> None:
    """A finished trial's checkpoint is of use only if the trial can be extended."""
    if outcome.checkpoint and (file.length or outcome.failed):
        file.write(outcome.checkpoint)
    elif not outcome.failed and not file.length:
        file.path.unlink(missing_ok=True)


def _missing(setups: list[Setup], contents: FolderContents) -> Iterator[tuple[Setup, int]]:
    """Trial by trial across the setups, so that a run in progress can already compare them."""
    for number in range(max(setup.trials for setup in setups)):
        setups = [setup for setup in setups if number < setup.trials]
        yield from ((setup, number) for setup in setups if contents.lacks(setup.name, number))
