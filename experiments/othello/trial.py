"""One trial: evolve, choose the winner on validation games, and test it on others."""

import functools
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from evoplay.errors import EvoplayError
from evoplay.seeding import GlobalRandom, derive_seed
from evoplay.traits import FitnessTraits
from experiments.othello.champions import champion_details
from experiments.othello.settings import TrialSettings
from experiments.problem import Trial
from experiments.results import TrialResult
from othello_gp import general_score, simplify
from othello_gp.evolution.fitness.arena import Arena, GameRules
from othello_gp.evolution.fitness.opponents import fixed_players
from othello_gp.evolution.individual import Individual, cost_of
from othello_gp.evolution.records import Generation
from othello_gp.evolution.toolbox import toolbox_for
from othello_gp.evolution.winner import choose_winner, league_score
from othello_gp.players import Player, TreePlayer, VotingPlayer
from othello_gp.players.matches import play_game
from othello_gp.players.saving import player_to_json
from othello_gp.stepper import Evolution

# Every member of a voting population thinks about every move, so its games cost far more.
_VOTING_SHARE_OF_GAMES = 0.1
_MOST_ON_THE_FRONT = 6
_MOST_GAMES_AS_IN_TRAINING = 200


def run_trial(setup: TrialSettings, trial: Trial) -> TrialResult:
    toolbox, test = toolbox_for(setup), derive_seed(trial.seed, "test")
    saved = trial.checkpoint.saved.decode()
    run = Evolution.from_json(saved, toolbox) if saved else Evolution(toolbox, trial.seed)
    for record in run:
        _take_notes(run, record, setup, trial, test)
        trial.on_generation(record.generation, setup.share_done(record.generation, record.games))
        trial.checkpoint.offer(lambda: _state_of(run))
    state = _state_of(run)
    row, details = _results(run, setup, trial, test)
    return TrialResult(row, run.notes["generations"], details, state)


def _state_of(run: Evolution) -> bytes:
    try:
        return run.to_json().encode()
    except EvoplayError:  # A user's operator keeps objects that no file can hold.
        return b""


def _take_notes(
    run: Evolution, record: Generation, setup: TrialSettings, trial: Trial, test: int
) -> None:
    """All that the results need of a generation. A checkpoint keeps the notes."""
    notes, number = run.notes, record.generation
    if number == 0:  # Chosen and tested as the winner will be.
        first = run.winner()
        notes["first_score"] = league_score(first, setup.judges, setup.test_games, test)
        notes["first_general_score"] = general_score(first, setup.test_games, test)
        notes |= {"generations": [], "passed": {}, "fronts": []}
    figures = record.figures()
    progress = derive_seed(trial.seed, "progress", number)
    if setup.progress_games:
        figures["best_score"] = _score(record.best, setup, setup.progress_games, progress)
    if games := setup.general_progress_games:
        figures["best_general_score"] = general_score(_player(record.best), games, progress)
    notes["generations"].append(figures | trial.metrics.of(record, trial.seed, number))
    notes["can_pass"] = "passed" in record.marked
    for tree in record.passed:
        notes["passed"].setdefault(str(tree), number)
    if len(setup.objectives) > 1:
        notes["fronts"].append(sorted({tree.fitness.values for tree in record.front}))


def _results(
    run: Evolution, setup: TrialSettings, trial: Trial, test: int
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The trial's row and its details."""
    toolbox, population, notes = run.toolbox, run.population, run.notes
    winner = choose_winner(toolbox, population, trial.seed)
    player = TreePlayer(winner, toolbox.language)
    simplified = simplify(player).tree
    row: dict[str, Any] = {
        **_scores("score", player, setup, setup.test_games, test),
        # The report picks the best winners by `score`, so it shows this one.
        "second_score": _score(winner, setup, setup.test_games, derive_seed(test, "second")),
        "generation_0_score": notes["first_score"],
        "general_score": general_score(player, 2 * setup.test_games, test),
        "generation_0_general_score": notes.get("first_general_score"),  # Not in older checkpoints.
        **_plain_scores(winner, setup, test),
        **_as_in_training(winner, setup, test),
        "winner": str(winner),
        "winner_size": len(winner),
        "simplified_size": len(simplified),
        "games": run.games,
        "generations": run.generation,
        "final_variety": notes["generations"][-1]["variety"],
    }
    details = {
        "player": player_to_json(player),
        "drawing": [[node.label, node.arity] for node in winner],
        "simplified_drawing": [[node.label, node.arity] for node in simplified],
        "meanings": {node.label: node.meaning for node in winner if node.part},
        "game": _sample_game(player, setup, test),
        "front": [
            {"size": len(tree), "score": _score(tree, setup, setup.test_games, test)}
            for tree in size_front(population)
        ],
        "passed": notes["passed"],
        "fitness_scale": _fitness_scale(setup),
        **champion_details(run.champions, setup, test),
    }
    if notes["fronts"]:
        details |= {"objectives": list(map(str, setup.objectives)), "fronts": notes["fronts"]}
    if setup.evaluates_together:
        voters = VotingPlayer(population, toolbox.language)
        games = 2 * max(1, round(_VOTING_SHARE_OF_GAMES * setup.test_games / 2))
        row |= _scores("population_score", voters, setup, games, test)
        if trial.number == 0:  # A population's text is too large to keep for every trial.
            details["voters"] = player_to_json(voters)
    if notes["passed"] or notes.get("can_pass"):
        row |= {"passers": len(notes["passed"]), "any_passed": bool(notes["passed"])}
    return row, details


def _player(tree: Individual) -> TreePlayer:
    return TreePlayer(tree, tree.space.language)


def _fitness_scale(setup: TrialSettings) -> str:
    """Equal for setups whose fitness can share an axis."""
    name = setup.fitness.name
    return name if FitnessTraits.of(setup.fitness).fixes_games else f"{name}, games = {setup.games}"


def _score(tree: Individual, setup: TrialSettings, games: int, seed: int) -> float:
    return league_score(_player(tree), setup.judges, games, seed)


def _scores(
    column: str, player: Player, setup: TrialSettings, games: int, seed: int
) -> dict[str, float]:
    """Against the judge, and then against each test opponent."""
    scores = {column: league_score(player, setup.judges, games, seed)}
    for name, opponent in setup.named_test_opponents.items():
        scores[f"{column}_vs_{name}"] = league_score(player, (opponent,), games, seed)
    return scores


def _plain_scores(tree: Individual, setup: TrialSettings, seed: int) -> dict[str, float]:
    """As the reports tested: in the trained colour, and without the league's random moves."""
    columns = {"plain_score": fixed_players(setup.judge or setup.opponent)}
    if setup.plain_tests:
        columns |= {f"plain_score_vs_{k}": (v,) for k, v in setup.named_test_opponents.items()}
    rules = functools.partial(GameRules, games=setup.test_games, color=setup.color)
    return {
        column: _mean_points(tree, rules(opponent=opponents), seed)
        for column, opponents in columns.items()
    }


def _as_in_training(tree: Individual, setup: TrialSettings, seed: int) -> dict[str, float]:
    """Against its training opponents: by the rules of its training, and by the league's."""
    opponents = fixed_players(setup.opponent)
    games = min(setup.test_games, _MOST_GAMES_AS_IN_TRAINING)
    rules = GameRules(
        opponent=opponents, games=games, color=setup.color, epsilon=setup.epsilon, ties=setup.ties
    )
    return {
        "training_score": _mean_points(tree, rules, seed),
        "varied_training_score": league_score(_player(tree), opponents, games, seed),
    }


def _mean_points(tree: Individual, rules: GameRules, seed: int) -> float:
    with GlobalRandom(seed).in_force():
        return fmean(Arena(rules, tree.space.language).play([tree]).points[0])


def _sample_game(player: Player, setup: TrialSettings, seed: int) -> dict[str, str]:
    judge = setup.judges[0]
    seats = [("the winner", player), (str(judge), judge.with_noise())]
    (black_name, black), (white_name, white) = seats[::-1] if setup.color == "white" else seats
    transcript = play_game(black, white, seed=seed).transcript
    return {"black": black_name, "white": white_name, "transcript": transcript}


def size_front(population: Sequence[Individual]) -> list[Individual]:
    """Trees that are fitter than every smaller one: a few of them, from smallest to fittest."""
    front: list[Individual] = []
    for tree in sorted(population, key=lambda tree: (len(tree), cost_of(tree))):
        if not front or tree.cost < front[-1].cost:
            front.append(tree)
    if len(front) <= _MOST_ON_THE_FRONT:
        return front
    step = (len(front) - 1) / (_MOST_ON_THE_FRONT - 1)
    return [front[round(i * step)] for i in range(_MOST_ON_THE_FRONT)]
