"""What Othello's trees and networks share in a study: the general score, and stored players."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from evoplay.errors import EvoplayError, checked_whole
from experiments.results import Measure
from othello_gp.players import Player, panel
from othello_gp.players.saving import player_from_json

if TYPE_CHECKING:
    from experiments.store.run import Run

GENERAL_SCORE = Measure(
    "general_score",
    "general score",
    "higher",
    least=0,
    most=1,
    identity=f"panel {panel.VERSION}",
    progress="best_general_score",
    progress_key="general_progress_games",
    is_general=True,
)


def general_terms(run: "Run") -> dict[str, str]:
    """For the report's glossary."""
    if (measure := next(iter(run.setups.values())).scoring.general) is None:
        return {}
    meaning = (
        "A winner's mean score against a fixed set of players of many styles and strengths, which "
        "no run trains on. It shows whether a player plays well, or only beats the opponent that "
        f"it trained against. This set is evoplay's {measure.identity}."
    )
    return {measure.label: meaning}


def stored_player(details: Mapping[str, Any], name: str, generation: int | None) -> Player:
    """From a trial's details: `player`, and `champions` with each generation's place in it."""
    if generation is None:
        text = details.get("player")
    elif places := details.get("champion_places"):
        generation = checked_whole("the generation", generation, 0, len(places) - 1)
        text, name = details["champions"][places[generation]], f"{name}, generation {generation}"
    else:
        raise EvoplayError(
            f"{name} has no champions: only trees keep them, and evoplay 0.1.0 did not"
        )
    if text is None:
        raise EvoplayError(f"{name} has no player: evoplay 0.1.0 kept a network for trial 0 only")
    return player_from_json(text, f"of {name}", name)
