"""What an Othello setup's scores measure, so that scores of different things are never compared."""

import dataclasses

from experiments.othello.settings import TrialSettings
from experiments.own_code.survey import fingerprint
from experiments.results import Measure
from experiments.store.plain import digest, plain
from othello_gp.evolution.fitness.opponents import Opponent, Opponents


def score_measures(setup: TrialSettings) -> tuple[Measure, ...]:
    """The score against the judge, and then against each test opponent."""
    headline = dataclasses.replace(
        _score("score", _mixture_name(setup.judges), setup.judges),
        start="generation_0_score",
        progress="best_score",
        training=("training_score", "varied_training_score"),
    )
    others = setup.named_test_opponents.items()
    return headline, *(_score(f"score_vs_{name}", name, (each,)) for name, each in others)


def _score(column: str, whom: str, opponents: Opponents) -> Measure:
    identity = digest([[_identity(each) for each in opponents], _shares(opponents)])[:12]
    return Measure(column, f"score against {whom}", "higher", least=0, most=1, identity=identity)


def _mixture_name(opponents: Opponents) -> str:
    shares = _shares(opponents)
    if len(set(shares)) == 1:
        return " and ".join(map(str, opponents))
    weighted = zip(opponents, shares, strict=True)
    return " and ".join(f"{each} ({100 * share:.3g}%)" for each, share in weighted)


def _shares(opponents: Opponents) -> list[float]:
    total = sum(each.weight for each in opponents)
    return [round(each.weight / total, 12) for each in opponents]


def _identity(opponent: Opponent) -> list[object]:
    """Two players may have one name. Their digests or their code tell them apart."""
    return [str(opponent), plain(opponent.name.as_table()), fingerprint(opponent.name)]
