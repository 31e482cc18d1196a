"""From a draft to a setup that can be run and stored."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from evoplay.errors import ConfigError, EvoplayError
from evoplay.settings import Settings, spelled_as_key
from experiments.own_code.metrics import Metrics
from experiments.own_code.package import Package
from experiments.own_code.survey import fingerprint
from experiments.planning.drafts import Draft
from experiments.planning.study import MAX_TRIALS, Document, Study
from experiments.problem import Problem
from experiments.results import with_measures
from experiments.store.folder import ResumeRules
from experiments.store.manifest import Setup, code_version
from experiments.store.plain import slug_of, stored_settings


@dataclass(frozen=True)
class Resolved:
    draft: Draft
    setup: Setup
    """Not yet in its final group."""
    package: Package
    rules: ResumeRules
    contents: tuple[Settings, Metrics]
    """Those of the package."""


@dataclass(frozen=True)
class Resolver:
    problem: Problem[Any]
    document: Document
    study: Study

    def resolve(self, draft: Draft) -> Resolved:
        problem, root = self.problem, self.document.root
        given, settings, metrics = draft.read(problem, self.document.folder)
        package = self.package((settings, metrics))
        setup = Setup(
            name=draft.name,
            slug=slug_of(draft.name),
            family=draft.family,
            grid=draft.grid,
            group=draft.group,
            trials=self._all_cases(settings) if draft.trials == "all" else draft.trials,
            scoring=with_measures(problem.scoring(settings), self.study.measure),
            settings=stored_settings(settings, metrics, root),
            seed=self.study.seed,
            exhaustive=draft.trials == "all",
            own_code=package.fingerprint,
            own_parts=_own_parts(problem.values_of(settings)) if package.fingerprint else {},
            evoplay=code_version(problem.sources),
            is_tuned=bool(draft.ranges),
        )
        why = problem.why_not_extendable(settings)
        rules = ResumeRules(set(keys_in(given)), problem.length_keys, why, root)
        return Resolved(draft, setup, package, rules, (settings, metrics))

    def package(self, contents: Any) -> Package:
        root, path = self.document.root, self.document.import_path
        return Package(contents, root, path, needs_clean_process=self.problem.needs_clean_process)

    def _all_cases(self, settings: Settings) -> int:
        try:
            trials = self.problem.count_cases(settings)
        except EvoplayError as error:
            raise ConfigError(str(error)) from None
        if trials > MAX_TRIALS:
            raise ConfigError(f"all cases are {trials:,} trials; the limit is {MAX_TRIALS:,}")
        return trials


def keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, functools.partial):
        value = value.keywords
    if isinstance(value, Mapping):
        yield from map(spelled_as_key, value)
        value = list(value.values())
    for each in value if isinstance(value, list | tuple) else ():
        yield from keys_in(each)


def _own_parts(values: Mapping[str, Any]) -> dict[str, list[str]]:
    """See `Setup.own_parts`."""
    return {
        key: list(map(fingerprint, value)) if type(value) in (list, tuple) else [hashed]
        for key, value in values.items()
        if (hashed := fingerprint(value))
    }
