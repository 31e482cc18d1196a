"""`evolve` and `train-edgar`."""

import shlex
import time
from collections.abc import Sequence
from itertools import count, product
from pathlib import Path

from evoplay.assignments import read_assignments
from evoplay.cli import new_file, notify
from evoplay.errors import EvoplayError
from evoplay.files import user_path, write_atomically
from evoplay.progress import Progress, Stage
from evoplay.seeding import derive_seed
from othello_gp.commands.output import print_edgar_note, print_table, score, short
from othello_gp.drawing import infix
from othello_gp.evolution.context import TreeToolbox
from othello_gp.evolution.individual import cost_of
from othello_gp.evolution.records import Generation
from othello_gp.evolution.settings import RunSettings
from othello_gp.evolution.toolbox import toolbox_for
from othello_gp.players import Player, TreePlayer, VotingPlayer, edgar, save_player
from othello_gp.players.matches import match
from othello_gp.stepper import Evolution
from othello_gp.trees.tree import Tree

_TEST_GAMES = 2000
_SECONDS_BETWEEN_CHECKPOINTS = 30
_COLUMNS = "generation", "best fitness", "mean fitness", "variety", "mean size", "games", "done"
_ROW = "{:>10}  {:>12}  {:>12}  {:>7}  {:>9}  {:>13}  {:>4}"


def evolve_and_save(
    assignments: Sequence[str],
    seed: int,
    out: Path | None,
    force: bool,
    progress: Progress,
    checkpoint: Path | None,
) -> None:
    """After Ctrl-C, the winner of the last finished generation is saved."""
    toolbox = toolbox_for(RunSettings.read(read_assignments(assignments, RunSettings)))
    out = user_path(out or _unused_name())
    new_file(out, force, ".json")
    if toolbox.setup.evaluates_together:
        new_file(_voters_file(out), force)
    run = _run_from(checkpoint, toolbox, seed)
    settings = [word for each in assignments for word in ("--set", each)]
    command = shlex.join(["python", "-m", "othello_gp", "evolve", *settings, "--seed", str(seed)])
    try:
        done = toolbox.setup.share_done(run.generation, run.games) if run.generation > 0 else 0
        _finish(run, checkpoint, progress.begin("Evolving", 1, done=done, in_percent=True))
        progress.begin("Choosing the winner")
        winner = run.winner().tree
    except KeyboardInterrupt:
        if run.generation >= 0:
            progress.begin("Choosing the winner")
            _save_stopped(run, out, f"{command}, stopped at generation {run.generation}")
        raise
    progress.begin("Testing the winner")
    _print_scores(_save(run, winner, out, command), toolbox.setup, seed)


def _save_stopped(run: Evolution, out: Path, notes: str) -> None:
    notify(f"\nStopped. Choosing the winner of generation {run.generation} on validation games.")
    try:
        tree = run.winner().tree
    except KeyboardInterrupt:
        notify("Stopped again. The fittest tree is saved instead, and it may only have been lucky.")
        tree, notes = min(run.population, key=cost_of), f"{notes}, not validated"
    _save(run, tree, out, notes)


def _run_from(checkpoint: Path | None, toolbox: TreeToolbox, seed: int) -> Evolution:
    if not (checkpoint and user_path(checkpoint).exists()):
        run = Evolution(toolbox, seed)
        if checkpoint:
            run.save(checkpoint)  # A path that cannot be written should fail before the work.
        return run
    run = Evolution.load(checkpoint, toolbox)
    if run.seed != seed:
        raise EvoplayError(f"the checkpoint {checkpoint} is of --seed {run.seed}, not {seed}")
    notify(f"Carrying on from {checkpoint}, with {run.generation + 1} generations done.")
    return run


def _finish(run: Evolution, checkpoint: Path | None, stage: Stage) -> None:
    passed, saved = run.notes.setdefault("passed", {}), time.monotonic()
    notify("Lower fitness is better.")
    print(_ROW.format(*_COLUMNS))
    try:
        for record in run:
            passed |= dict.fromkeys(map(str, record.passed))
            stage.done = run.toolbox.setup.share_done(record.generation, record.games)
            _print_generation(record, stage.done)
            if checkpoint and time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
                run.save(checkpoint)
                saved = time.monotonic()
    finally:
        if checkpoint:
            run.save(checkpoint)
    if passed:
        print("\nPassed the whole gauntlet:", *passed, sep="\n  ")


def _unused_name() -> Path:
    names = (Path("winner.json" if n == 1 else f"winner-{n}.json") for n in count(1))
    return next(name for name in names if not (name.exists() or _voters_file(name).exists()))


def _voters_file(out: Path) -> Path:
    return out.with_stem(f"{out.stem}.voters")


def _print_generation(record: Generation, done: float) -> None:
    fitness = (f"{value:.5g}" for value in (record.best_fitness, record.mean_fitness))
    others = f"{record.variety:.2f}", f"{record.mean_size:.1f}", f"{record.games:,}"
    print(_ROW.format(record.generation, *fitness, *others, f"{done:.0%}"), flush=True)


def _save(run: Evolution, tree: Tree, out: Path, notes: str) -> list[Player]:
    toolbox = run.toolbox
    players: dict[Path, Player] = {out: TreePlayer(tree, toolbox.language, out.stem)}
    if toolbox.setup.evaluates_together:
        file = _voters_file(out)
        players[file] = VotingPlayer(run.population, toolbox.language, file.stem)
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
    with Progress("Training"):
        text = edgar.train(edgar.SEED if seed is None else seed)
    if out:
        write_atomically(out, text)
    print(f"Weights: {out}\n" if out else text, end="")
