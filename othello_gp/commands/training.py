"""`evolve` and `train-edgar`."""

import shlex
from collections.abc import Sequence
from itertools import count, product
from pathlib import Path

from deap.base import Toolbox

from evoplay.assignments import read_assignments
from evoplay.cli import new_file, notify
from evoplay.files import write_atomically
from evoplay.seeding import derive_seed
from othello_gp.commands.output import print_edgar_note, print_table, score, short
from othello_gp.drawing import infix
from othello_gp.evolution.loop import evolve
from othello_gp.evolution.records import Generation
from othello_gp.evolution.settings import RunSettings
from othello_gp.evolution.toolbox import toolbox_for
from othello_gp.evolution.winner import choose_winner
from othello_gp.players import Player, TreePlayer, VotingPlayer, edgar, save_player
from othello_gp.players.matches import match

_TEST_GAMES = 2000
_ROW = "{:>10}  {:>12}  {:>12}  {:>7}  {:>9}  {:>13}"


def evolve_and_save(assignments: Sequence[str], seed: int, out: Path | None, force: bool) -> None:
    """After Ctrl-C, the winner comes from the last generation that was finished."""
    toolbox = toolbox_for(RunSettings.read(read_assignments(assignments, RunSettings)))
    out = out or _unused_name()
    new_file(out, force, ".json")
    if _votes(toolbox):
        new_file(_voters_file(out), force)
    settings = [word for each in assignments for word in ("--set", each)]
    command = shlex.join(["python", "-m", "othello_gp", "evolve", *settings, "--seed", str(seed)])
    last, passed = None, dict[str, None]()
    try:
        for record in evolve(toolbox, seed):
            last = record
            passed |= dict.fromkeys(map(str, record.passed))
            _print_generation(record)
    except KeyboardInterrupt:
        if last:
            notify(f"\nStopped. The winner is chosen from generation {last.generation}.")
            _save(toolbox, last, seed, out, f"{command}, stopped at generation {last.generation}")
        raise
    if passed:
        print("\nPassed the whole gauntlet:", *passed, sep="\n  ")
    if last:
        _print_scores(_save(toolbox, last, seed, out, command), toolbox.setup, seed)


def _unused_name() -> Path:
    names = (Path("winner.json" if n == 1 else f"winner-{n}.json") for n in count(1))
    return next(name for name in names if not (name.exists() or _voters_file(name).exists()))


def _voters_file(out: Path) -> Path:
    return out.with_stem(f"{out.stem}.voters")


def _votes(toolbox: Toolbox) -> bool:
    return bool(toolbox.setup.fitness.name == "voting")


def _print_generation(record: Generation) -> None:
    if not record.generation:
        notify("Lower fitness is better.")
        headings = "generation", "best fitness", "mean fitness", "variety", "mean size", "games"
        print(_ROW.format(*headings))
    fitness = (f"{value:.5g}" for value in (record.best_fitness, record.mean_fitness))
    others = f"{record.variety:.2f}", f"{record.mean_size:.1f}", f"{record.games:,}"
    print(_ROW.format(record.generation, *fitness, *others), flush=True)


def _save(toolbox: Toolbox, last: Generation, seed: int, out: Path, notes: str) -> list[Player]:
    tree = choose_winner(toolbox, last.population, seed)
    players: dict[Path, Player] = {out: TreePlayer(tree, toolbox.language, out.stem)}
    if _votes(toolbox):
        file = _voters_file(out)
        players[file] = VotingPlayer(last.population, toolbox.language, file.stem)
    for file, player in players.items():
        save_player(player, file, notes=notes)
    print(f"\nWinner: {tree}\nInfix:  {infix(tree)}\nSaved:  {', '.join(map(str, players))}")
    return list(players.values())


def _print_scores(players: Sequence[Player], setup: RunSettings, seed: int) -> None:
    rows = [["player", "opponent", "score [95% interval]"]]
    opponents = [each.player for each in setup.judges]
    for player, opponent in product(players, opponents):
        result = match(player, opponent, _TEST_GAMES, seed=derive_seed(seed, "test"))
        rows.append([short(player.name), short(opponent.name), score(result)])
    print(f"\nOn {_TEST_GAMES:,} fresh games, with both colours and 10% random moves:")
    print_table(rows, text_columns=(0, 1, 2))
    print_edgar_note(str(setup.model_dump()))


def train_edgar(seed: int | None, out: Path | None) -> None:
    notify(f"Training a reconstruction of Edgar on {edgar.GAMES:,} games against itself.")
    text = edgar.train(edgar.SEED if seed is None else seed)
    if out:
        write_atomically(out, text)
    print(f"Weights: {out}\n" if out else text, end="")
