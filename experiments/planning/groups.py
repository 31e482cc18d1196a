"""Which setups are compared with each other, and with which baseline."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evoplay.errors import ConfigError, quoted, unknown_name
from evoplay.settings import spelled_as_key
from experiments.planning.study import Study
from experiments.store.manifest import Setup
from experiments.store.plain import label
from experiments.wording import namesake_marks

_ABSENT = object()


def grouped(setups: Sequence[Setup], study: Study) -> list[Setup]:
    """The setups with their final `group`, their `baseline`, and whether they are controls."""
    setups = _with_distinct_labels(setups)
    for key in study.group_by:
        _check_key(key, setups, "group_by")
    for place, choices in (("baseline", study.baseline), ("controls", study.controls)):
        for choice in choices:
            _check_choice(choice, setups, place)
    groups = _groups(setups, study.group_by, study.baseline)
    final = {}
    for group, members in groups.items():
        baseline = _baseline(members, study.baseline)
        for setup in members:
            name = None if setup is baseline else baseline.name
            is_control = setup.named_as_control or any(_matches(setup, c) for c in study.controls)
            update = {"group": group, "baseline": name, "named_as_control": is_control}
            final[setup.name] = setup.model_copy(update=update)
    return [final[setup.name] for setup in setups]


def _with_distinct_labels(setups: Sequence[Setup]) -> list[Setup]:
    """Where different measures have one label, the later ones are numbered."""
    marks = namesake_marks((m.label, m.identity) for s in setups for m in s.scoring.measures)
    labelled = []
    for setup in setups:
        measures = tuple(
            replace(each, label=each.label + marks[each.label, each.identity])
            for each in setup.scoring.measures
        )
        scoring = replace(setup.scoring, measures=measures)
        labelled.append(setup.model_copy(update={"scoring": scoring}))
    return labelled


def _groups(
    setups: Sequence[Setup], keys: Sequence[str], baselines: Sequence[Any]
) -> dict[str, list[Setup]]:
    named = defaultdict(list)
    for setup in setups:
        parts = [f"{spelled_as_key(k)}={label(_value(setup, k))}" for k in keys if _has(setup, k)]
        named[", ".join(filter(None, [setup.group, *parts]))].append(setup)
    groups = defaultdict[str, list[Setup]](list)
    for name, members in named.items():
        for measure, part in _by_headline(members, baselines).items():
            groups[", ".join(filter(None, [name, measure]))] += part
    return groups


def _by_headline(members: Sequence[Setup], baselines: Sequence[Any]) -> dict[str, list[Setup]]:
    """The parts of a group whose headlines can be compared. If there are several, by its label."""
    pupils = Counter(setup.scoring.teacher for setup in members)
    # A study that repeats its methods for each opponent compares them under each.
    if min(pupils.values()) == 1 and len(_chosen(members, baselines)) < 2:
        members = _judged_fairly(members)
    parts = defaultdict(list)
    for setup in members:
        parts[setup.headline].append(setup)
    judged = [_judged_fairly(part) for part in parts.values()]
    if len(judged) == 1:
        return {"": judged[0]}
    labels = [part[0].headline.label for part in judged]
    if len(set(labels)) < len(labels):  # Several are now judged by the general measure.
        labels = [each.label for each in parts]
    named = defaultdict[str, list[Setup]](list)
    for measure, part in zip(labels, judged, strict=True):
        named[measure] += part
    return named


def _judged_fairly(members: Sequence[Setup]) -> list[Setup]:
    """A score against a teacher favours its own pupils, and a coevolution has no teacher."""
    teachers = {setup.scoring.teacher for setup in members}
    if "" in teachers or (len(teachers) == 1 and not members[0].scoring.coevolves):
        return list(members)
    return [s.model_copy(update={"scoring": s.scoring.headed_by_general()}) for s in members]


def _chosen(members: Sequence[Setup], choices: Sequence[Any]) -> list[Setup]:
    firsts = (next((each for each in members if _matches(each, c)), None) for c in choices)
    return list({setup.name: setup for setup in firsts if setup}.values())


def _baseline(members: Sequence[Setup], choices: Sequence[Any]) -> Setup:
    if len(chosen := _chosen(members, choices)) > 1:
        problem = f"{chosen[0].name!r} and {chosen[1].name!r} are in one group, which has one"
        raise ConfigError(f"{problem} baseline; separate them with `group`", ("baseline",))
    return chosen[0] if chosen else members[0]


def _check_choice(choice: Any, setups: Sequence[Setup], place: str) -> None:
    if isinstance(choice, Mapping):
        for key in choice:
            _check_key(key, setups, place)
    elif not isinstance(choice, str):
        problem = f"should be a setup's name or a table of settings, not {quoted(choice)}"
        raise ConfigError(problem, (place,))
    if not any(_matches(setup, choice) for setup in setups):
        problem = f"no setup has the settings {label(choice)}"
        if isinstance(choice, str):
            problem = str(unknown_name("setup", choice, [setup.name for setup in setups]))
        raise ConfigError(problem, (place,))


def _check_key(key: str, setups: Sequence[Setup], place: str) -> None:
    if not any(_has(setup, key) for setup in setups):
        known = {each for setup in setups for each in setup.settings}
        raise ConfigError(str(unknown_name("setting", key, known)), (place,))


def _matches(setup: Setup, choice: str | Mapping[str, Any]) -> bool:
    if isinstance(choice, str):
        return choice in (setup.name, setup.family)
    return all(
        _has(setup, key) and _agrees(_value(setup, key), wanted) for key, wanted in choice.items()
    )


def _agrees(value: Any, wanted: Any) -> bool:
    if not isinstance(value, Mapping):
        return spelled_as_key(label(value)) == spelled_as_key(label(wanted))
    table = wanted if isinstance(wanted, Mapping) else {"name": wanted}
    return all(_agrees(value.get(spelled_as_key(key)), each) for key, each in table.items())


def _value(setup: Setup, key: str) -> Any:
    return setup.value_at(spelled_as_key(key), _ABSENT)


def _has(setup: Setup, key: str) -> bool:
    return _value(setup, key) is not _ABSENT
