"""Grouping a manifest's setups anew: with those of other runs, or without a measure."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from evoplay.errors import EvoplayError
from experiments.planning.groups import grouped
from experiments.planning.study import Study
from experiments.problem import find_problem
from experiments.store.manifest import WHY_NOT_IN_PARTS, Manifest, Setup

_NAMESAKE_MARK = re.compile(r" \(no\. \d+ of that name\)$")


def joined(manifests: Mapping[str, Manifest]) -> Manifest:
    """The keys name the runs in errors. The first gives the title and the report's options."""
    for name, manifest in manifests.items():
        if manifest.is_adaptive:
            raise EvoplayError(f"{name} cannot be merged: {WHY_NOT_IN_PARTS}")
    (first_name, first), *others = manifests.items()
    for name, other in others:
        if difference := _difference(first, other):
            raise conflict(first_name, name, difference)
    setups: dict[str, Setup] = {}
    owners: dict[str, str] = {}
    every = [setup for manifest in manifests.values() for setup in manifest.setups]
    defaults = _defaults(first.game, {key for setup in every for key in setup.settings})
    for name, manifest in manifests.items():
        for setup in (_with_missing_settings(each, defaults) for each in manifest.setups):
            known, owner = setups.get(setup.name, setup), owners.setdefault(setup.name, name)
            if changed := setup.changes_since(known):
                raise conflict(
                    owner, name, f"their setups {setup.name!r} differ in {', '.join(changed)}"
                )
            setups[setup.name] = known.model_copy(
                update={
                    "trials": max(known.trials, setup.trials),
                    "unrepeatable": sorted({*known.unrepeatable, *setup.unrepeatable}),
                }
            )
    merged = first.model_copy(update={"setups": list(setups.values())})
    if len({setup.scoring.general is None for setup in every}) > 1:  # Some trials lack it.
        return without_general_measure(merged)
    if len(setups) > len(first.setups):
        return first.model_copy(update={"setups": _regrouped(list(map(_ungrouped, merged.setups)))})
    return merged


def _defaults(game: str, keys: set[str]) -> dict[str, Any]:
    """Those of the keys whose default is a plain number, a flag or nothing."""
    fields = find_problem(game).settings.model_fields
    defaults = {key: fields[key].default for key in sorted(keys & fields.keys())}
    return {key: each for key, each in defaults.items() if isinstance(each, int | float | None)}


def _with_missing_settings(setup: Setup, defaults: Mapping[str, Any]) -> Setup:
    """A setting that is newer than a run had its default there."""
    if not (later := {key: each for key, each in defaults.items() if key not in setup.settings}):
        return setup
    update = {"settings": setup.settings | later, "stored_as": setup.fingerprint}
    return setup.model_copy(update=update)


def without_general_measure(manifest: Manifest) -> Manifest:
    setups = []
    for setup in map(_ungrouped, manifest.setups):
        measures = tuple(each for each in setup.scoring.measures if not each.is_general)
        scoring = dataclasses.replace(setup.scoring, measures=measures, teacher="")
        setups.append(setup.model_copy(update={"scoring": scoring}))
    return manifest.model_copy(update={"setups": _regrouped(setups)})


def conflict(first: str, second: str, difference: str) -> EvoplayError:
    return EvoplayError(f"{first} and {second} cannot be merged: {difference}")


def _difference(first: Manifest, second: Manifest) -> str:
    if first.game != second.game:
        return f"one is a study of {first.game}, and the other of {second.game}"
    if first.seed != second.seed:
        return (
            f"their seeds are {first.seed} and {second.seed}, and a run has one seed. For further "
            "trials, keep the seed and raise --trials"
        )
    one, other = (each.setups[0].headline for each in (first, second))
    if first.game == "own" and (one.column, one.better) != (other.column, other.better):
        return (
            f"one measures {one.column} ({one.better} is better), and the other {other.column} "
            f"({other.better} is better)"
        )
    return ""


def _regrouped(setups: list[Setup]) -> list[Setup]:
    """In each group, the baseline is the first that some setup was already compared with."""
    in_use = {each.baseline for each in setups}
    regrouped = grouped(setups, Study.read({}))
    baselines: dict[str, str] = {}
    for setup in sorted(regrouped, key=lambda each: each.name not in in_use):
        baselines.setdefault(setup.group, setup.name)
    return [
        each.model_copy(
            update={
                "baseline": None if baselines[each.group] == each.name else baselines[each.group]
            }
        )
        for each in regrouped
    ]


def _ungrouped(setup: Setup) -> Setup:
    """Without what `grouped` added to tell it from the other setups of its own run."""
    measures = tuple(
        dataclasses.replace(each, label=_NAMESAKE_MARK.sub("", each.label))
        for each in setup.scoring.measures
    )
    if setup.scoring.teacher and setup.headline.is_general:  # The study did not ask for that.
        measures = (measures[1], measures[0], *measures[2:])
    labels = [each.label for each in setup.scoring.measures if setup.group.endswith(each.label)]
    group = setup.group.removesuffix(labels[0]).removesuffix(", ") if labels else setup.group
    scoring = dataclasses.replace(setup.scoring, measures=measures)
    return setup.model_copy(update={"group": group, "scoring": scoring})
