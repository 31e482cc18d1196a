"""One trial: evolve, choose the winner on validation games, and test it on others."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from evoplay.seeding import GlobalRandom, derive_seed
from experiments.othello.settings import TrialSettings
from experiments.problem import Trial, TrialResult
from othello_gp.evolution.fitness.arena import Arena, GameRules
from othello_gp.evolution.fitness.opponents import fixed_players
from othello_gp.evolution.individual import Individual, cost_of
from othello_gp.evolution.loop import evolve
from othello_gp.evolution.toolbox import toolbox_for
from othello_gp.evolution.winner import choose_winner, league_score
from othello_gp.players import Player, TreePlayer, VotingPlayer
from othello_gp.players.game import play_game
from othello_gp.players.saving import player_to_json

# Every member of a voting population thinks about every move, so its games cost far more.
_VOTING_SHARE_OF_GAMES = 0.1
_MOST_ON_THE_FRONT = 6
_MOST_GAMES_AS_IN_TRAINING = 200


def run_trial(setup: TrialSettings, trial: Trial) -> TrialResult:
    toolbox, seed, test = toolbox_for(setup), trial.seed, derive_seed(trial.seed, "test")
    generations, passed = [], dict[str, int]()
    for record in evolve(toolbox, seed):
        if record.generation == 0:  # Chosen and tested as the winner will be.
            first = choose_winner(toolbox, record.population, seed)
            first_score = _score(first, setup, setup.test_games, test)
        figures = record.figures()
        if setup.progress_games:
            progress = derive_seed(seed, "progress", record.generation)
            figures["best_score"] = _score(record.best, setup, setup.progress_games, progress)
        generations.append(figures)
        for tree in record.passed:
            passed.setdefault(str(tree), record.generation)

    winner = choose_winner(toolbox, record.population, seed)
    player = TreePlayer(winner, toolbox.language)
    row: dict[str, Any] = {
        **_scores("score", player, setup, setup.test_games, test),
        "generation_0_score": first_score,
        "plain_score": _plain_score(winner, setup, test),
        **_as_in_training(winner, setup, test),
        "winner": str(winner),
        "winner_size": len(winner),
        "games": record.games,
        "generations": record.generation,
        "final_variety": record.variety,
    }
    details = {
        "player": player_to_json(player),
        "drawing": [[node.label, node.arity] for node in winner],
        "game": _sample_game(player, setup, test),
        "front": [
            {"size": len(tree), "score": _score(tree, setup, setup.test_games, test)}
            for tree in size_front(record.population)
        ],
        "passed": passed,
    }
    if setup.fitness.name == "voting":
        voters = VotingPlayer(record.population, toolbox.language)
        games = 2 * max(1, round(_VOTING_SHARE_OF_GAMES * setup.test_games / 2))
        row |= _scores("population_score", voters, setup, games, test)
        if trial.number == 0:  # A population's text is too large to keep for every trial.
            details["voters"] = player_to_json(voters)
    if setup.fitness.name == "gauntlet":
        row |= {"passers": len(passed), "any_passed": bool(passed)}
    return TrialResult(row, generations, details)


def _score(tree: Individual, setup: TrialSettings, games: int, seed: int) -> float:
    return league_score(TreePlayer(tree, tree.space.language), setup.judges, games, seed)


def _scores(
    column: str, player: Player, setup: TrialSettings, games: int, seed: int
) -> dict[str, float]:
    """Against the judge, and then against each test opponent."""
    scores = {column: league_score(player, setup.judges, games, seed)}
    for name, opponent in setup.named_test_opponents.items():
        scores[f"{column}_vs_{name}"] = league_score(player, (opponent,), games, seed)
    return scores


def _plain_score(tree: Individual, setup: TrialSettings, seed: int) -> float:
    """As the reports tested: in the trained colour, and without the league's random moves."""
    opponents = fixed_players(setup.judge or setup.opponent)
    rules = GameRules(opponent=opponents, games=setup.test_games, color=setup.color)
    return _mean_points(tree, rules, seed)


def _as_in_training(tree: Individual, setup: TrialSettings, seed: int) -> dict[str, float]:
    """Against its training opponents: by the rules of its training, and by the league's."""
    opponents = fixed_players(setup.opponent)
    games = min(setup.test_games, _MOST_GAMES_AS_IN_TRAINING)
    rules = GameRules(
        opponent=opponents, games=games, color=setup.color, epsilon=setup.epsilon, ties=setup.ties
    )
    player = TreePlayer(tree, tree.space.language)
    return {
        "training_score": _mean_points(tree, rules, seed),
        "varied_training_score": league_score(player, opponents, games, seed),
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
