"""The commands and their options. This imports little, so that --help is quick."""

import re
import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evoplay.cli import new_app, new_file, run_app
from othello_gp.commands import options

app = new_app("Evolve Othello players, compare them, look inside them and play against them.")

_STARTS_LIKE_AN_OPTION = re.compile(r"-[\s\d.]")


def main() -> None:
    # With a space in front, an expression such as `- black white` is not taken for an option.
    sys.argv[1:] = [" " * bool(_STARTS_LIKE_AN_OPTION.match(word)) + word for word in sys.argv[1:]]
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            # End as after Ctrl-C: keep what is finished, and leave no engine running.
            signal.signal(getattr(signal, name), signal.default_int_handler)
    run_app(app, "othello_gp")


@app.callback()
def _before_any_command(
    modules: Annotated[
        list[str] | None,
        Option(
            "--import",
            metavar="MODULE",
            help="First run your own module, which registers terminals or players.",
        ),
    ] = None,
) -> None:
    if modules:
        from othello_gp.commands.arguments import import_modules

        import_modules(modules)


@app.command()
def evolve(
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a setting, as in opponent=edgar. May be repeated. "
            "`python -m experiments.othello_compare --list` lists them.",
        ),
    ] = None,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The player file.  [default: winner.json, winner-2.json, ...]"),
    ] = None,
    force: options.Force = False,
) -> None:
    """Evolve a player, and save it."""
    from othello_gp.commands.training import evolve_and_save

    evolve_and_save(assignments or [], seed, out, force)


@app.command()
def match(
    player: options.PlayerText,
    opponent: options.OpponentText,
    games: options.Games = 1000,
    epsilon: options.Epsilon = 0.1,
    ties: options.TieRule = "random",
    opening_moves: options.OpeningMoves = 0,
    seed: options.Seed = 0,
    written_for: options.WrittenFor = "black",
    timeout: options.Timeout = 60,
    out: options.GamesFile = None,
    force: options.Force = False,
) -> None:
    """Score one player against another."""
    from othello_gp.commands import arguments, contests

    terms = contests.read_terms(games, epsilon, ties, seed, opening_moves)
    with arguments.players([player, opponent], written_for, timeout) as both:
        contests.run_match(both, terms, new_file(out, force))


@app.command()
def tournament(
    players: options.PlayerTexts,
    games: options.Games = 1000,
    epsilon: options.Epsilon = 0.1,
    ties: options.TieRule = "random",
    opening_moves: options.OpeningMoves = 0,
    seed: options.Seed = 0,
    written_for: options.WrittenFor = "black",
    timeout: options.Timeout = 60,
    out: options.GamesFile = None,
    force: options.Force = False,
) -> None:
    """Play a match between each two players."""
    from othello_gp.commands import arguments, contests

    terms = contests.read_terms(games, epsilon, ties, seed, opening_moves)
    with arguments.players(players, written_for, timeout) as field:
        contests.run_tournament(field, terms, new_file(out, force))


@app.command()
def play(
    player: options.PlayerText = "champion",
    color: Annotated[
        str, Option("--color", "--colour", metavar="COLOR", help="Your side. Black moves first.")
    ] = "black",
    level: options.Level = None,
    start: Annotated[
        str, Option(metavar="MOVES", help="Carry on from these moves, as in f5d6c3.")
    ] = "",
    seed: options.Seed = 0,
    written_for: options.WrittenFor = "black",
    timeout: options.Timeout = 60,
) -> None:
    """Play a game yourself, in the terminal."""
    from othello_gp.commands import arguments, playing

    with arguments.players([player], written_for, timeout) as (opponent,):
        playing.play_a_person(arguments.at_level(opponent, level), color, start, seed)


@app.command()
def show(
    player: options.PlayerText,
    written_for: options.WrittenFor = "black",
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the tree in this .svg file instead.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Print a player's tree as prefix, as infix and as a drawing."""
    from othello_gp.commands import arguments, viewing

    viewing.show(arguments.player(player, written_for), new_file(out, force, ".svg"))


@app.command()
def replay(
    moves: Annotated[
        str, Argument(metavar="MOVES", help="A transcript such as f5d6c3, or a file of games.")
    ],
    game: Annotated[int, Option(metavar="N", help="Which of the file's games.")] = 1,
    move: Annotated[
        int | None, Option(metavar="N", help="Show only the position after this move.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .html page to step through instead.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Step through a game."""
    from othello_gp.commands import arguments, viewing

    viewing.replay(arguments.game(moves, game), move, new_file(out, force, ".html"))


@app.command()
def gtp(
    player: options.PlayerText,
    level: options.Level = None,
    seed: options.Seed = 0,
    written_for: options.WrittenFor = "black",
) -> None:
    """Be a GTP engine, for a board program such as Quarry."""
    from othello_gp.commands import arguments, playing

    playing.be_an_engine(arguments.at_level(arguments.player(player, written_for), level), seed)


@app.command("players")
def list_players() -> None:
    """List the named players, and the other ways to give one."""
    from othello_gp.commands.viewing import list_players

    list_players()


@app.command()
def train_edgar(
    seed: Annotated[
        int | None, Option(metavar="S", help="[default: the seed of the shipped weights]")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="[default: standard output]")] = None,
    force: options.Force = False,
) -> None:
    """Learn the weights of the reconstructed Edgar again."""
    from othello_gp.commands import training

    training.train_edgar(seed, new_file(out, force))
