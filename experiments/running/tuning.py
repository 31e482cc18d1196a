"""The stage of a study that tunes its setups with `ranges`.

Its trials are kept in `tuning/`, a run folder of its own, in which each setup is one whole search.
So they are stored, resumed and found to be stale just as other trials are.
"""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from evoplay.errors import EvoplayError
from evoplay.progress import Progress, Stage
from evoplay.seeding import derive_seed
from experiments.planning.measures import check_headline
from experiments.planning.plan import StudyPlan
from experiments.planning.resolving import Resolved
from experiments.problem import Trial
from experiments.results import TrialResult
from experiments.running.dispatch import run_tasks
from experiments.running.isolation import DIED
from experiments.running.replay import check_stored, differing_columns
from experiments.running.session import Pool, Session
from experiments.running.worker import Outcome, Task
from experiments.store.folder import in_a_new_folder, storing_in, without_stale
from experiments.store.manifest import TUNING_FOLDER, Setup, read_manifest, write_manifest
from experiments.store.trial_files import StoredTrial, TrialFiles, decode, encode

_Slot = tuple[str, int]
"""A setup's name, and the number of one of its tuning trials."""

_REFUSED = "refused: "


class Tuning:
    def __init__(
        self, plan: StudyPlan, folder: Path, pool: Pool, *, rerun: bool, replay: bool = True
    ) -> None:
        """This checks the stored tuning trials, and writes nothing."""
        self._plan, self._pool, self._folder = plan, pool, folder / TUNING_FOLDER
        self._setups: dict[str, Setup] = {}
        self.notices: list[str] = []
        if plan.searches:
            session = _SearchSession(_plan_of_searches(plan), pool, self._stored_task)
            found = check_stored(
                session.plan, self._folder, session, None, rerun=rerun, replay=replay
            )
            causes = self._replay_choices(found.manifest.setups) if replay else {}
            found = without_stale(found, causes, self._folder, rerun=rerun)
            self._session = Session(
                dataclasses.replace(session.plan, manifest=found.manifest), pool
            )
            self._setups = {each.name: each for each in found.manifest.setups}
            self.notices = [f"Tuning: {each}" for each in found.notices]

    @property
    def trials(self) -> int:
        return sum(each.trials for each in self._setups.values())

    @property
    def stored(self) -> int:
        return sum(len(self._files(name).numbers()) for name in self._setups)

    @property
    def unfinished(self) -> list[str]:
        return [name for name, each in self._setups.items() if each.chosen is None]

    def with_stored_choices(self) -> StudyPlan:
        """The plan, with the chosen settings of each setup whose tuning has ended."""
        ended = (name for name in self._setups if name not in self.unfinished)
        return self._plan.with_setups(list(map(self._chosen, ended)))

    def awaited_in(self, plan: StudyPlan) -> StudyPlan:
        """Until its tuning ends, a setup has no trials, whatever an earlier tuning chose."""
        return self._anew(plan, [self._plan.searches[name].first for name in self.unfinished])

    def finish(self, plan: StudyPlan, progress: Progress) -> StudyPlan:
        """Run the tuning trials that are missing. Returns `plan` with all the chosen settings."""
        if self._setups:
            self._write_manifest()
        if not (names := self.unfinished):
            return plan
        total = sum(self._setups[name].trials for name in names)
        self._race(names, progress.begin("Tuning (stage 1 of 2)", total))
        plan = self._anew(plan, list(map(self._chosen, names)))
        write_manifest(self._folder.parent, plan.manifest)
        self._write_manifest()
        return plan

    def _replay_choices(self, setups: list[Setup]) -> dict[str, str]:
        """The cause for each stale search. Its first trial met only one choice of each range."""
        causes = {}
        for setup in setups:
            if self._plan.searches[setup.name].as_setup.package.needs_clean_process:
                trials = _one_of_each_kind(TrialFiles(self._folder, setup), setup)
                changes = filter(None, (self._change_in(setup, each) for each in trials))
                if cause := next(changes, ""):
                    causes[setup.name] = cause
        return causes

    def _change_in(self, setup: Setup, trial: StoredTrial) -> str:
        task = self._stored_task(setup, trial.number)
        (replay,) = self._pool.probe([task])
        if trial.failed and not replay.failed:
            return f"trial {trial.number} failed, and now succeeds"
        if columns := differing_columns(trial, replay):  # They may never repeat, as a clock's.
            columns -= differing_columns(replay, self._pool.probe([task])[0])
        return f"a replay of trial {trial.number} gives another result" if columns else ""

    def _anew(self, plan: StudyPlan, changed: list[Resolved]) -> StudyPlan:
        """In new folders, since trials of the same settings may be there from before."""
        home = self._folder.parent
        return plan.with_setups(
            [dataclasses.replace(each, setup=in_a_new_folder(each.setup, home)) for each in changed]
        )

    def _chosen(self, name: str) -> Resolved:
        try:
            return self._plan.searches[name].resolved(self._setups[name].chosen or {})
        except EvoplayError as error:
            raise EvoplayError(f"the tuning of {name!r} found no valid settings: {error}") from None

    def _race(self, names: list[str], stage: Stage) -> None:
        """The setups go through their rounds together, which keeps more workers busy."""
        from experiments.running.racing import Race  # Optuna is slow to import.

        origins = self._origins(names)
        seed = derive_seed(self._plan.manifest.seed, "tuner")
        searches = {name: self._plan.searches[name] for name in names}
        races = {
            name: Race(each.ranges, self._setups[name].trials, seed, each.usual).rounds()
            for name, each in searches.items()
        }
        rounds, spent = {name: next(each) for name, each in races.items()}, dict.fromkeys(names, 0)
        for count in range(self.trials):
            wanted = {
                (name, number): {"round": count, **dataclasses.asdict(entry)}
                for name, entries in rounds.items()
                for number, entry in enumerate(entries, spent[name])
            }
            losses = self._losses(wanted, origins, stage)
            for name in list(rounds):
                spent[name] += len(rounds[name])
                try:
                    rounds[name] = races[name].send(
                        [each for (own, _), each in losses.items() if own == name]
                    )
                except StopIteration as end:
                    self._setups[name] = self._setups[name].model_copy(update={"chosen": end.value})
                    del rounds[name]
            if not rounds:
                return

    def _origins(self, names: list[str]) -> dict[str, dict[str, Any]]:
        """The hashes of all the user's code in each search, which every trial of it stores."""
        own = [name for name in names if self._session.plan.packages[name].needs_clean_process]
        inspected = self._session.probe("inspect", {name: {} for name in own}).items()
        return {
            name: {key: each.origin.get(key, {}) for key in ("code", "relative")}
            for name, each in inspected
        }

    def _losses(
        self,
        wanted: Mapping[_Slot, dict[str, Any]],
        origins: Mapping[str, dict[str, Any]],
        stage: Stage,
    ) -> dict[_Slot, float]:
        """A stored trial counts if it is the one that is wanted, even if it failed."""
        results: dict[_Slot, StoredTrial] = {}

        def note(slot: _Slot, trial: StoredTrial) -> None:
            results[slot] = trial
            stage.advance(failed=trial.failed, seconds=trial.seconds)

        def store(outcome: Outcome) -> None:
            slot = outcome.setup, outcome.number
            note(
                slot,
                self._store(
                    slot, wanted[slot], decode(outcome.encoded), origins.get(outcome.setup, {})
                ),
            )

        for slot, details in wanted.items():
            trial = self._files(slot[0]).read(slot[1])
            if trial and details.items() <= trial.details().items():
                note(slot, trial)
        missing = {slot: each for slot, each in wanted.items() if slot not in results}
        if tasks := list(self._tasks(missing, store)):
            samples = (
                self._task(each, 0, 0)
                for name in self._setups
                for each in self._plan.searches[name].samples
            )
            run_tasks(tasks, self._pool.workers(samples, len(tasks)), store)
        return {slot: self._loss(slot[0], results[slot]) for slot in wanted}

    def _tasks(
        self, missing: Mapping[_Slot, dict[str, Any]], store: Callable[[Outcome], None]
    ) -> Iterator[Task]:
        """A configuration that is refused is stored as a failed trial at once."""
        for (name, number), details in missing.items():
            search = self._plan.searches[name]
            try:
                yield self._task(search.resolved(details["configuration"]), number, details["case"])
            except EvoplayError as error:
                store(self._task(search.first, number, 0).failure(f"{_REFUSED}{error}"))

    def _task(self, resolved: Resolved, number: int, case: int, **options: Any) -> Task:
        trial = Trial(number, self._plan.manifest.seed_of(case, "tuning"))
        return self._pool.task(resolved.setup, resolved.package, trial, **options)

    def _stored_task(self, setup: Setup, number: int, **options: Any) -> Task:
        """To replay a stored trial."""
        stored = next(
            each for each in read_manifest(self._folder).setups if each.name == setup.name
        )
        trial, search = (
            TrialFiles(self._folder, stored).read(number),
            self._plan.searches[setup.name],
        )
        assert trial
        details = trial.details()
        return self._task(
            search.resolved(details["configuration"]), number, details["case"], **options
        )

    def _store(
        self, slot: _Slot, details: dict[str, Any], trial: StoredTrial, origin: dict[str, Any]
    ) -> StoredTrial:
        """Without its generations and its details, which would fill the disk."""
        (name, number), setup = slot, self._setups[slot[0]]
        if not trial.failed and self._plan.names_measure:
            check_headline(setup, trial)
        column = setup.headline.column
        known = {"trial_seconds": trial.seconds} | trial.last_generation()
        value = known.get(column) if trial.row.get(column) is None else trial.row[column]
        values = self._plan.searches[name].values(details["configuration"])
        result = TrialResult(trial.row, details=details | {"values": values, "measure": value})
        encoded = encode(
            setup.fingerprint, number, result, trial.seconds, trial.error, trial.origin | origin
        )
        with storing_in(self._folder.parent):
            self._files(name).write(number, encoded)
        return decode(encoded)

    def _loss(self, name: str, trial: StoredTrial) -> float:
        if trial.failed or (value := trial.details()["measure"]) is None:
            return math.nan
        return float(value if self._setups[name].headline.better == "lower" else -value)

    def _files(self, name: str) -> TrialFiles:
        return TrialFiles(self._folder, self._setups[name])

    def _write_manifest(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        setups = list(self._setups.values())
        write_manifest(
            self._folder, self._session.plan.manifest.model_copy(update={"setups": setups})
        )


class _SearchSession(Session):
    """Each trial of a search has settings of its own."""

    def __init__(self, plan: StudyPlan, pool: Pool, stored_task: Callable[..., Task]) -> None:
        super().__init__(plan, pool)
        self._stored_task = stored_task

    def task(self, setup: Setup, number: int = 0, **options: Any) -> Task:
        make = self._stored_task if options.get("kind") == "trial" else super().task
        return make(setup, number, **options)


def _one_of_each_kind(files: TrialFiles, search: Setup) -> Iterator[StoredTrial]:
    """The first trial of each choice, and of each kind of error, apart from the first of all."""
    choices = [key for key, each in search.settings["ranges"].items() if isinstance(each, list)]
    seen: set[Any] = set()
    for trial in filter(None, map(files.read, files.numbers())):
        if trial.error == DIED or str(trial.error).startswith(_REFUSED):
            continue
        configuration, error = trial.details()["configuration"], str(trial.error).partition(":")[0]
        kinds = {error, *((error, key, configuration.get(key)) for key in choices)}
        if not kinds <= seen and (seen or trial.failed):
            yield trial
        seen |= kinds


def _plan_of_searches(plan: StudyPlan) -> StudyPlan:
    searches = {name: each.as_setup for name, each in plan.searches.items()}
    return dataclasses.replace(
        plan,
        manifest=plan.manifest.model_copy(
            update={"setups": [each.setup for each in searches.values()]}
        ),
        packages={name: each.package for name, each in searches.items()},
        resume_rules={name: each.rules for name, each in searches.items()},
        names_measure=False,
    )
