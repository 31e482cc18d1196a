"""Grouping a manifest's setups anew: with those of other runs, or without a measure."""

import dataclasses
import re
from collections.abc import Mapping

from evoplay.errors import EvoplayError
from experiments.planning.groups import grouped
from experiments.planning.study import Study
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
    for name, manifest in manifests.items():
        for setup in manifest.setups:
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
    if len(setups) > len(first.setups):
        return first.model_copy(
            update={"setups": _regrouped(list(map(_ungrouped, setups.values())))}
        )
    return first.model_copy(update={"setups": list(setups.values())})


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
    labels = [each.label for each in setup.scoring.measures if setup.group.endswith(each.label)]
    group = setup.group.removesuffix(labels[0]).removesuffix(", ") if labels else setup.group
    scoring = dataclasses.replace(setup.scoring, measures=measures)
    return setup.model_copy(update={"group": group, "scoring": scoring})
