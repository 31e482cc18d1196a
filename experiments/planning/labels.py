"""Labels that tell a study's measures apart."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

from experiments.results import Measure
from experiments.store.manifest import Setup


def with_distinct_labels(setups: Sequence[Setup]) -> list[Setup]:
    """Where different measures have one label, the later ones are numbered."""
    identities = defaultdict[str, list[str]](list)

    def labelled(measure: Measure) -> Measure:
        alike = identities[measure.label]
        if measure.identity not in alike:
            alike.append(measure.identity)
        place = alike.index(measure.identity)
        label = f"{measure.label} (no. {place + 1} of that name)" if place else measure.label
        return dataclasses.replace(measure, label=label)

    def relabelled(setup: Setup) -> Setup:
        measures = tuple(map(labelled, setup.scoring.measures))
        scoring = dataclasses.replace(setup.scoring, measures=measures)
        return setup.model_copy(update={"scoring": scoring})

    return [relabelled(setup) for setup in setups]
