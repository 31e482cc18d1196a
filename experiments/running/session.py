"""A study's tasks, and the workers that run them."""

import contextlib
import os
import sys
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from evoplay.errors import EvoplayError
from experiments.planning.plan import StudyPlan
from experiments.problem import Trial
from experiments.running.dispatch import Workers, local_workers, run_tasks
from experiments.running.isolation import close_hosts, import_path, warm_up_here
from experiments.running.rebuilding import Recipe
from experiments.running.worker import CallerContext, Outcome, Task, TaskKind
from experiments.store.manifest import Setup
from experiments.store.trial_files import StoredTrial, decode


class Session:
    """Workers start when they are first needed, so a finished study of our parts needs none."""

    def __init__(self, plan: StudyPlan, jobs: int, scheduler: str | None) -> None:
        self._plan = plan
        self._jobs, self._scheduler = jobs, scheduler
        self._setups = {setup.name: setup for setup in plan.manifest.setups}
        self._cleanup = contextlib.ExitStack()
        self._workers: Workers | None = None
        self._caller = self._new_context()

    @contextlib.contextmanager
    def opened(self) -> Iterator["Session"]:
        with self._cleanup:
            self._cleanup.callback(close_hosts)
            yield self

    def workers(self, setups: list[Setup], tasks: int) -> Workers:
        """Our code is compiled once here, so that the workers only load the result."""
        for setup in setups:
            if (task := self.task(setup, 0)).caller is None:
                warm_up_here(task)
        jobs = min(self._jobs, max(2, tasks))
        if self._workers is None or (self._scheduler is None and self._workers.count < jobs):
            self._workers = self._cleanup.enter_context(_workers(jobs, self._scheduler))
        return self._workers

    def task(self, setup: Setup, number: int = 0, **options: Any) -> Task:
        package = self._plan.packages[setup.name]
        # Dask's own threads draw from the global generators, so there every trial needs a host.
        is_isolated = (
            package.needs_clean_process or self._scheduler is not None or "recipe" in options
        )
        return Task(
            problem=self._plan.problem,
            package=package,
            setup=setup.name,
            fingerprint=setup.fingerprint,
            evoplay=setup.evoplay,
            trial=Trial(number, self._plan.manifest.seed_of(number), setup.exhaustive),
            caller=self._caller if is_isolated else None,
            **options,
        )

    def probe(
        self, kind: TaskKind, options: Mapping[str, Mapping[str, Any]], *, new_hosts: bool = False
    ) -> dict[str, StoredTrial]:
        """Run a task for each named setup, in new hosts if `new_hosts`, and store nothing."""
        if not options:
            return {}
        if new_hosts:
            self._caller = self._new_context()
        setups, outcomes = [self._setups[name] for name in options], list[Outcome]()
        tasks = [self.task(each, kind=kind, **options[each.name]) for each in setups]
        run_tasks(tasks, self.workers(setups, len(tasks)), outcomes.append)
        found = {each.setup: decode(each.encoded) for each in outcomes}
        return {name: found[name] for name in options}

    def rebuild(self, recipes: Mapping[str, Recipe]) -> dict[str, StoredTrial]:
        """On this machine, where the user's files are."""
        options = {name: {"recipe": each} for name, each in recipes.items()}
        if self._scheduler is None:
            return self.probe("rebuild", options)
        here = Session(self._plan, 1, None)
        with here.opened():
            return here.probe("rebuild", options)

    def _new_context(self) -> CallerContext:
        environment = dict(os.environ) if self._scheduler is None else None
        return CallerContext(
            uuid.uuid4().hex, Path.cwd(), import_path(), list(sys.argv), environment
        )


def _workers(jobs: int, scheduler: str | None) -> contextlib.AbstractContextManager[Workers]:
    if scheduler is None:
        return local_workers(jobs)
    try:
        from experiments.running.cluster import cluster_workers
    except ImportError:
        raise EvoplayError('a cluster needs Dask: pip install "dask[distributed]"') from None
    return cluster_workers(scheduler)
