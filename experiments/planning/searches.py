"""A setup with `ranges`, checked: what its tuning may try, and how each configuration is run."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evoplay.errors import ConfigError, EvoplayError, quoted
from evoplay.settings import spelled_as_key
from experiments.own_code.paths import portable
from experiments.planning.drafts import Draft, located_error
from experiments.planning.ranges import Configuration, Interval, Range, configuration_at, layers_of
from experiments.planning.resolving import Resolved, Resolver
from experiments.store.plain import label
from experiments.wording import namesake_marks

_ATTEMPTS = 100


class Search:
    def __init__(self, draft: Draft, resolver: Resolver) -> None:
        self._draft, self._resolver = draft, resolver
        self.ranges = _with_options_tied(draft.ranges)
        self.unused: dict[str, ConfigError] = {}
        """The shared ranges of options that this setup's parts lack, each with that complaint."""
        start, self.first = self._first_valid()
        """It stands for the setup until the tuning has ended."""
        self.samples = [self.first, *self._each_choice(start)]
        """Between them, they hold all the code that the tuning can run."""
        self.ranges = [
            each.as_floats() if self._takes_floats(each, start) else each for each in self.ranges
        ]
        self.usual = self._usual(start)
        """The configuration nearest to the setup without its ranges, if that is a valid one."""
        self.as_setup = self._as_setup()
        """The tuning itself, whose trials are stored and checked like those of any setup."""

    def resolved(self, configuration: Configuration) -> Resolved:
        """Raises `EvoplayError` if the problem refuses this configuration."""
        with self._resolver.document.code_in_force():
            found = self._resolver.resolve(self._drafted(configuration))
        if not self._is_comparable(found):
            raise ConfigError("would change what is measured")
        return found

    def values(self, configuration: Configuration) -> dict[str, Any]:
        """For tables: numbers as they are, and other choices as text."""
        in_force = (each for each in self.ranges if each.name in configuration)
        return {each.name: self._value(each, configuration[each.name]) for each in in_force}

    def _drafted(self, configuration: Configuration) -> Draft:
        *written, overrides = self._draft.layers
        layers = [*written, *layers_of(self.ranges, configuration), overrides]
        return dataclasses.replace(self._draft, layers=layers)

    def _first_valid(self) -> tuple[Configuration, Resolved]:
        """The middle of each range, or else some other point."""
        errors, middle = [], [0.5] * len(self.ranges)
        for shares in [middle, *np.random.default_rng(0).random((_ATTEMPTS, len(middle))).tolist()]:
            if isinstance(found := self._tried(shares, {}), tuple):
                return found
            errors.append(found)
        raise errors[0]

    def _each_choice(self, start: Configuration) -> Iterator[Resolved]:
        """Also both ends of each interval, which shows whether it changes the measure."""
        for each in list(self.ranges):
            is_interval = isinstance(each.values, Interval)
            others = [each.at(0), each.at(1)] if is_interval else range(len(each.values))  # type: ignore[arg-type]
            for drawn in others:
                found = self._tried([0.5] * len(self.ranges), start | {each.name: drawn})
                if not isinstance(found, tuple):
                    continue  # The tuning will let it lose.
                if not self._is_comparable(found[1]):
                    problem = "cannot be tuned, since it changes the measure or the cases"
                    raise ConfigError(problem, (*each.place, each.key))
                if not is_interval and drawn != start.get(each.name):
                    yield found[1]

    def _tried(
        self, shares: Sequence[float], given: Configuration
    ) -> tuple[Configuration, Resolved] | ConfigError:
        """An unknown name is raised, since it is a slip. Other refusals are returned."""
        configuration = configuration_at(self.ranges, shares[: len(self.ranges)], given)
        draft = self._drafted(configuration)
        try:
            return configuration, self._resolver.resolve(draft)
        except ConfigError as error:
            if self._learnt_from(error, configuration):
                return self._tried(shares, given)
            if error.problem.startswith(("unknown", "cannot load", "cannot read")):
                raise located_error(error, draft) from None
            return located_error(error, draft)

    def _learnt_from(self, error: ConfigError, configuration: Configuration) -> bool:
        """If the chosen part lacks an option that has a range, that range is for the others."""
        for place, each in enumerate(self.ranges):
            part, _, option = each.key.partition(".")
            is_unknown = error.problem.startswith("unknown") and quoted(option) in error.problem
            if not (each.name in configuration and is_unknown and part in error.place):
                continue
            others = each.only_with[1] - {configuration[part]} if each.only_with else None
            if others:
                self.ranges[place] = dataclasses.replace(each, only_with=(part, others))
            elif each.place[0] == "defaults":  # It may be meant for other setups.
                self.unused[self.ranges.pop(place).key] = error.inside(*each.place)
            return bool(others) or each.key in self.unused
        return False

    def _is_comparable(self, other: Resolved) -> bool:
        ours, theirs = self.first.setup, other.setup
        return (ours.headline, ours.scoring.cases) == (theirs.headline, theirs.scoring.cases)

    def _takes_floats(self, range_: Range, start: Configuration) -> bool:
        """`{ low = 0, high = 1 }` means all of it, if the setting or its default is a float."""
        if not (isinstance(range_.values, Interval) and range_.values.is_whole):
            return False
        setups = [each.setup for each in self.samples]
        without = {name: each for name, each in start.items() if name != range_.name}
        with contextlib.suppress(EvoplayError):  # It may have no default.
            setups.append(self._resolver.resolve(self._drafted(without)).setup)
        return any(isinstance(each.value_at(range_.key), float) for each in setups)

    def _usual(self, start: Configuration) -> Configuration | None:
        try:
            untuned = self._resolver.resolve(self._drafted({})).setup
        except EvoplayError:
            return None
        given: Configuration = {}
        for each in self.ranges:
            value = untuned.value_at(each.key)
            if isinstance(each.values, Interval):
                is_number = type(value) in (int, float)
                given |= {each.name: each.values.nearest(value)} if is_number else {}
                continue
            names = [
                spelled_as_key(_name_of(one)) for one in [*self._described(each), label(value)]
            ]
            given |= {each.name: names.index(names[-1])} if names[-1] in names[:-1] else {}
        return configuration_at(self.ranges, [0.5] * len(self.ranges), start | given)

    def _as_setup(self) -> Resolved:
        first, budget = self.first, self._resolver.study.tuning_trials
        package = self._resolver.package(
            ([each.contents for each in self.samples], first.contents[1])
        )
        tuned = {each.key for each in self.ranges if "." not in each.key}
        settings = {key: each for key, each in first.setup.settings.items() if key not in tuned}
        settings["ranges"] = {each.name: self._described(each) for each in self.ranges}
        settings["tuning_trials"] = budget
        settings["the measure"] = [first.setup.headline.column, first.setup.headline.better]
        update = {"settings": settings, "trials": budget, "own_code": package.fingerprint}
        given = first.rules.given | {"ranges", "tuning_trials"}
        rules = dataclasses.replace(first.rules, given=given, length_keys=())
        return Resolved(
            first.draft, first.setup.model_copy(update=update), package, rules, first.contents
        )

    def _described(self, range_: Range) -> Any:
        if isinstance(range_.values, Interval):
            return range_.values.model_dump(exclude_defaults=True)
        root, shown = self._resolver.document.root, list[tuple[Any, str]]()
        for place, each in enumerate(range_.values):
            is_plain = type(each) in (bool, int, float)
            shown.append((each if is_plain else label(portable(each, root)), str(place)))
        marks = namesake_marks(shown)
        return [f"{each[0]}{marks[each]}" if marks[each] else each[0] for each in shown]

    def _value(self, range_: Range, drawn: float) -> Any:
        return drawn if isinstance(range_.values, Interval) else self._described(range_)[int(drawn)]


def _name_of(choice: Any) -> str:
    """Without its options, or the module that holds it."""
    return label(choice).partition("(")[0].rpartition(":")[2]


def _with_options_tied(ranges: Sequence[Range]) -> list[Range]:
    """A part comes before its options, which at first count for all of its choices."""
    choices = {each.key: each.values for each in ranges if not isinstance(each.values, Interval)}
    tied = []
    for each in sorted(ranges, key=lambda each: each.key.count(".")):
        part, dot, _ = each.key.partition(".")
        is_open = dot and part in choices and not each.only_with
        only_with = (part, frozenset(range(len(choices[part])))) if is_open else each.only_with
        tied.append(dataclasses.replace(each, only_with=only_with))
    return tied
