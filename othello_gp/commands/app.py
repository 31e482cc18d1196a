"""The commands and their options. This imports little, so that --help is quick."""

import re
import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from evoplay.cli import new_app, new_file, run_app
from evoplay.errors import EvoplayError
from evoplay.progress import Progress
from othello_gp.commands import options

app = new_app("Evolve Othello players, compare them, look inside them and play against them.")

_STARTS_LIKE_AN_OPTION = re.compile(r"-[\s\d.]|-[-XOxo*]{7}")


def main() -> None:
    # With a space in front, `- black white` or a position is not taken for an option.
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
    preset: Annotated[
        str | None,
        Option(metavar="NAME", help="Other defaults: `strong` makes a strong sum in two minutes."),
    ] = None,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The player file.  [default: winner.json, winner-2.json, ...]"),
    ] = None,
    force: options.Force = False,
    checkpoint: Annotated[
        Path | None,
        Option(metavar="FILE", help="Keep the run's state here, and carry on if it is there."),
    ] = None,
) -> None:
    """Evolve a player, and save it."""
    chosen = [] if preset is None else [f"preset={preset}"]
    with Progress("Starting") as progress:
        from othello_gp.commands.training import evolve_and_save

        evolve_and_save([*chosen, *(assignments or [])], seed, out, force, progress, checkpoint)


@app.command()
def match(
    player: options.PlayerText,
    opponent: options.OpponentText,
    games: options.Games = None,
    epsilon: options.Epsilon = 0.1,
    ties: options.TieRule = "random",
    opening_moves: options.OpeningMoves = 0,
    openings: options.Openings = None,
    seed: options.Seed = 0,
    written_for: options.WrittenFor = "black",
    timeout: options.Timeout = 60,
    out: options.GamesFile = None,
    force: options.Force = False,
) -> None:
    """Score one player against another."""
    from othello_gp.commands import arguments, contests

    terms = contests.read_terms(games, epsilon, ties, seed, opening_moves, openings)
    with arguments.players([player, opponent], written_for, timeout) as both:
        contests.run_match(both, terms, new_file(out, force))


@app.command()
def tournament(
    players: options.PlayerTexts,
    games: options.Games = None,
    epsilon: options.Epsilon = 0.1,
    ties: options.TieRule = "random",
    opening_moves: options.OpeningMoves = 0,
    openings: options.Openings = None,
    seed: options.Seed = 0,
    written_for: options.WrittenFor = "black",
    timeout: options.Timeout = 60,
    out: options.GamesFile = None,
    force: options.Force = False,
) -> None:
    """Play matches between many players, and give them Elo ratings."""
    from othello_gp.commands import arguments, contests
    from othello_gp.players.tournaments import check_field_size

    check_field_size(len(players))  # Loading thousands takes seconds.
    terms = contests.read_terms(games, epsilon, ties, seed, opening_moves, openings)
    with arguments.players(players, written_for, timeout) as field:
        contests.run_tournament(field, terms, new_file(out, force))


@app.command()
def play(
    player: options.PlayerText = "master",
    color: Annotated[
        str, Option("--color", "--colour", metavar="COLOR", help="Your side. Black moves first.")
    ] = "black",
    level: options.Level = None,
    start: Annotated[
        str,
        Option(metavar="MOVES", help="Carry on from moves such as f5d6c3, a position, or a file."),
    ] = "",
    seed: options.Seed = 0,
    written_for: options.WrittenFor = "black",
    timeout: options.Timeout = 60,
) -> None:
    """Play a game yourself, in the terminal."""
    from othello_gp.commands import arguments, playing

    board = arguments.game(start, None).board if start.strip() else None
    with arguments.players([player], written_for, timeout) as (opponent,):
        playing.play_a_person(arguments.at_level(opponent, level), color, board, seed)


@app.command()
def show(
    player: options.PlayerText,
    written_for: options.WrittenFor = "black",
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the tree in this .svg file instead.")
    ] = None,
    force: options.Force = False,
    form: Annotated[
        Literal["python", "latex", "sympy", "dot"] | None,
        Option("--as", case_sensitive=False, help="Print only the tree, for another program."),
    ] = None,
    simplify: Annotated[
        bool,
        Option("--simplify", help="Fold constants and drop dead branches first. No move changes."),
    ] = False,
) -> None:
    """Print a player's tree as prefix, as infix and as a drawing."""
    from othello_gp.commands import arguments, viewing
    from othello_gp.export import exporting

    if form and out:
        raise EvoplayError("--as prints its text; send it to a file with >, without --out")
    shown = arguments.player(player, written_for)
    if form:
        print(exporting.export_tree(shown, form, simplify=simplify))
    else:
        viewing.show(exporting.simplify(shown) if simplify else shown, new_file(out, force, ".svg"))


@app.command()
def explain(
    player: options.PlayerText,
    against: Annotated[
        list[str] | None,
        Option(
            metavar="OPPONENT",
            help="Measure the losses against this player. May be repeated.  "
            "[default: swh, edgar and the player itself]",
        ),
    ] = None,
    games: Annotated[
        int, Option(metavar="N", help="Games for each term, shared among the opponents.")
    ] = 12_000,
    seed: options.Seed = 0,
    written_for: options.WrittenFor = "black",
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .html page with the boards instead.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Show a sum term by term: its words, weights, squares and worth."""
    from othello_gp.commands import arguments, viewing

    shown, *opponents = (arguments.player(each, written_for) for each in [player, *(against or [])])
    with Progress("Playing without each term"):
        viewing.explain(player, shown, opponents, games, seed, new_file(out, force, ".html"))


@app.command()
def replay(
    moves: Annotated[
        str, Argument(metavar="MOVES", help="A transcript such as f5d6c3, a position, or a file.")
    ],
    game: Annotated[
        int | None,
        Option(metavar="N", help="Which of the file's games.  [default: the first readable one]"),
    ] = None,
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
def convert(
    files: options.Collections,
    out: Annotated[Path, Option(metavar="FILE", help="A name that ends in .pgn, .ggf or .txt.")],
    moves: Annotated[
        int | None,
        Option(metavar="N", help="Make openings: cut each game after N moves, and drop repeats."),
    ] = None,
    force: options.Force = False,
) -> None:
    """Write the games of some files in another format."""
    from othello_gp.commands import collections

    with Progress("Converting"):
        collections.convert(files, new_file(out, force) or out, moves)


@app.command()
def agreement(
    player: options.PlayerText,
    files: options.Collections,
    seed: options.Seed = 0,
    written_for: options.WrittenFor = "black",
    timeout: options.Timeout = 60,
) -> None:
    """Count how often a player picks the move that was played."""
    from othello_gp.commands import arguments, collections

    with arguments.players([player], written_for, timeout) as (asked,), Progress("Reading games"):
        collections.print_agreement(asked, files, seed)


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
