"""A study's tasks, and the workers that run them."""

import contextlib
import os
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from evoplay.errors import EvoplayError
from experiments.own_code.package import Package
from experiments.planning.plan import StudyPlan
from experiments.problem import Problem, Trial
from experiments.running.dispatch import Workers, local_workers, run_tasks
from experiments.running.isolation import close_hosts, import_path, warm_up_here
from experiments.running.worker import CallerContext, Outcome, Task, TaskKind
from experiments.store.manifest import Setup
from experiments.store.trial_files import StoredTrial, decode


class Pool:
    """Workers start when they are first needed, so a finished study of our parts needs none."""

    def __init__(
        self,
        problem: Problem[Any],
        jobs: int,
        scheduler: str | None,
        progress_folder: Path | None = None,
    ) -> None:
        self._problem, self._jobs, self._scheduler = problem, jobs, scheduler
        self._progress_folder = progress_folder if scheduler is None else None
        self._cleanup = contextlib.ExitStack()
        self._workers: Workers | None = None
        self.renew_hosts()

    @contextlib.contextmanager
    def opened(self) -> Iterator["Pool"]:
        with self._cleanup:
            self._cleanup.callback(close_hosts)
            yield self

    def on_this_machine(self) -> contextlib.AbstractContextManager["Pool"]:
        if self._scheduler is None:
            return contextlib.nullcontext(self)
        return Pool(self._problem, 1, None).opened()

    def renew_hosts(self) -> None:
        """Later tasks get processes that import the user's files anew."""
        environment = dict(os.environ) if self._scheduler is None else None
        self._caller = CallerContext(
            uuid.uuid4().hex, Path.cwd(), import_path(), list(sys.argv), environment
        )

    def workers(self, samples: Iterable[Task], tasks: int) -> Workers:
        """What the samples need of our code is compiled once here. The workers only load it."""
        for task in samples:
            if task.caller is None:
                warm_up_here(task)
        jobs = min(self._jobs, max(2, tasks))
        if self._workers is None or (self._scheduler is None and self._workers.count < jobs):
            self._workers = self._cleanup.enter_context(_workers(jobs, self._scheduler))
        return self._workers

    def task(self, setup: Setup, package: Package, trial: Trial, **options: Any) -> Task:
        # Dask's own threads draw from the global generators, so there every trial needs a host.
        is_isolated = package.needs_clean_process or self._scheduler or "recipe" in options
        return Task(
            problem=self._problem,
            package=package,
            setup=setup.name,
            fingerprint=setup.fingerprint,
            evoplay=setup.evoplay,
            trial=trial,
            caller=self._caller if is_isolated else None,
            progress_file=self._progress_folder and self._progress_folder / uuid.uuid4().hex,
            **options,
        )

    def probe(self, tasks: Sequence[Task]) -> list[StoredTrial]:
        """Run the tasks, and store nothing. Those of one setup need different numbers."""
        outcomes = list[Outcome]()
        if tasks:
            run_tasks(tasks, self.workers(tasks, len(tasks)), outcomes.append)
        found = {(each.setup, each.number): each.encoded for each in outcomes}
        return [decode(found[each.setup, each.trial.number]) for each in tasks]


class Session:
    """The tasks of one plan."""

    def __init__(self, plan: StudyPlan, pool: Pool) -> None:
        self.plan, self.pool = plan, pool
        self._setups = {setup.name: setup for setup in plan.manifest.setups}

    def task(self, setup: Setup, number: int = 0, **options: Any) -> Task:
        trial = Trial(number, self.plan.manifest.seed_of(number), setup.exhaustive)
        return self.pool.task(setup, self.plan.packages[setup.name], trial, **options)

    def probe(
        self, kind: TaskKind, options: Mapping[str, Mapping[str, Any]], *, new_hosts: bool = False
    ) -> dict[str, StoredTrial]:
        """Run a task for each named setup, in new hosts if `new_hosts`, and store nothing."""
        if options and new_hosts:
            self.pool.renew_hosts()
        tasks = [self.task(self._setups[name], kind=kind, **each) for name, each in options.items()]
        return dict(zip(options, self.pool.probe(tasks), strict=True))


def _workers(jobs: int, scheduler: str | None) -> contextlib.AbstractContextManager[Workers]:
    if scheduler is None:
        return local_workers(jobs)
    try:
        from experiments.running.cluster import cluster_workers
    except ImportError:
        raise EvoplayError('a cluster needs Dask: pip install "dask[distributed]"') from None
    return cluster_workers(scheduler)
