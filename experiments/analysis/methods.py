"""Which setups of different groups are one method, such as `brood` against two opponents."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from experiments.store.manifest import Setup
from experiments.store.plain import digest

_BETWEEN_WORDS = re.compile(r"([\s_,:/-]+)")


def groups_of(setups: Sequence[Setup]) -> dict[str, list[Setup]]:
    groups = defaultdict(list)
    for setup in setups:
        groups[setup.group].append(setup)
    return groups


def methods_of(setups: Sequence[Setup]) -> dict[str, str]:
    """Each setup's method: its name without what its whole group shares.

    Where those names do not recur in the groups and the settings do, the settings decide.
    """
    if all(setup.method for setup in setups):
        return {setup.name: setup.method for setup in setups}
    groups = list(groups_of(setups).values())
    if len(groups) == 1:
        return {setup.name: setup.name for setup in setups}
    by_name = {name: short for members in groups for name, short in _short_names(members).items()}
    if len({setup.family for setup in setups}) == max(len({s.family for s in g}) for g in groups):
        by_name = {name: full for each in groups for name, full in _grid_names(each).items()}
    return max(by_name, _by_settings(groups, by_name), key=lambda each: _recurring(groups, each))


def _short_names(members: Sequence[Setup]) -> dict[str, str]:
    words = [_BETWEEN_WORDS.split(setup.family) for setup in members]
    start = _shared_start(words)
    end = _shared_start([each[start:][::-1] for each in words])
    stems = ["".join(each[start : len(each) - end]) for each in words]
    is_one_grid = len(members) > 1 and not any(stems)
    return _grid_names(members, stems) if all(stems) or is_one_grid else _grid_names(members)


def _shared_start(lists: Sequence[Sequence[str]]) -> int:
    alike = (len(set(words)) == 1 for words in zip(*lists, strict=False))
    return sum(itertools.takewhile(bool, alike))


def _grid_names(members: Sequence[Setup], stems: Sequence[str] = ()) -> dict[str, str]:
    """A stem, by default the family, and those values of the grid that vary within the group."""
    values = Counter(key for key, _ in {item for setup in members for item in setup.grid.items()})
    names = {}
    for setup, stem in zip(members, stems or [each.family for each in members], strict=True):
        varied = [f"{key}={value}" for key, value in setup.grid.items() if values[key] > 1]
        names[setup.name] = ", ".join(filter(None, [stem, *varied])) or setup.name
    return names


def _by_settings(groups: Sequence[Sequence[Setup]], names: Mapping[str, str]) -> dict[str, str]:
    """Setups that agree in all that varies within groups take the name of the first of them."""
    varied = sorted(
        {
            key
            for first, *others in groups
            for other in others
            for key in first.settings | other.settings
            if first.settings.get(key) != other.settings.get(key)
        }
    )
    firsts: dict[str, str] = {}
    return {
        s.name: firsts.setdefault(digest([s.settings.get(key) for key in varied]), names[s.name])
        for members in groups
        for s in members
    }


def _recurring(groups: Sequence[Sequence[Setup]], methods: Mapping[str, str]) -> int:
    """How many methods all groups have, or -1 if a group has one twice."""
    found = [{methods[setup.name] for setup in members} for members in groups]
    if sum(map(len, found)) < len(methods):
        return -1
    return len(set.intersection(*found))
