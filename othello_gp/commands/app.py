"""The commands and their options. This imports little, so that --help is quick."""

import re
import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evoplay.cli import new_app, new_file, run_app
from evoplay.errors import EvoplayError
from evoplay.progress import Progress
from othello_gp.commands import options

app = new_app(
    """Evolve Othello players, compare them, look inside them and play against them.

    Each command has its own --help. Results go to standard output, and notices and progress to
    standard error. The exit status is 2 for bad input, and 130 after Ctrl-C.

    Examples:
        python -m othello_gp evolve --set opponent=edgar
        python -m othello_gp match winner.json swh
        python -m othello_gp play greedy
    """
)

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
            help="First run your own module, which registers terminals or players. Put it "
            "before the command. May be repeated.",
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
            help="Change a setting, as in opponent=edgar or selection.size=4. May be repeated. "
            "`python -m experiments.othello_compare --list` lists them.",
        ),
    ] = None,
    preset: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Start from other defaults: `strong` evolves a strong formula in about two "
            "minutes.",
        ),
    ] = None,
    seed: options.Seed = 0,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The player file.  [default: winner.json, winner-2.json, ...]"),
    ] = None,
    force: options.Force = False,
    checkpoint: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Save the run here every 30 seconds, after Ctrl-C and at the end. The same "
            "command then carries on from it, also with more generations.",
        ),
    ] = None,
) -> None:
    """Evolve a player, and save it.

    It prints a line for each generation. Then come the winner, and its score on 2,000 fresh games
    against each judge. A voting run also saves its whole population, as NAME.voters.json.

    After Ctrl-C, the winner of the last finished generation is chosen on validation games, and
    saved. A second Ctrl-C skips those games, and saves the fittest tree as "not validated".

    Examples:
        python -m othello_gp evolve --set opponent=edgar --seed 1
        python -m othello_gp evolve --preset strong --out strong.json
        python -m othello_gp evolve --set generations=50 --checkpoint run.json
    """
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
    """Score one player against another.

    A score is the share of the points, with Wilson's 95% interval. Two players that leave nothing
    to chance repeat their games, so they get no interval. Whatever stops a match, its finished
    games are reported and saved.

    The defaults are the Othello League's protocol. To measure a strong player without forcing
    blunders on it, use --epsilon 0 --opening-moves 3.

    Examples:
        python -m othello_gp match champion swh --out games.txt
        python -m othello_gp match "- black white" random
        python -m othello_gp match swh@3 edgar --epsilon 0 --opening-moves 3
    """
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
    """Play matches between many players, and give them Elo ratings.

    It prints each player's total, each match, and the ratings with their 95% intervals. With more
    than 100 players, not all pairs play, and it prints only the ratings. Whatever stops a
    tournament, its finished games are reported and saved.

    Examples:
        python -m othello_gp tournament swh edgar greedy "- black white"
    """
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
        str,
        Option(
            "--color",
            "--colour",
            metavar="COLOR",
            help="Your side: black, which moves first, or white.",
        ),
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
    """Play a game yourself, in the terminal.

    The opponent `master` is hard to beat even at level 1. A beginner should start with `random` or
    `greedy`. At the prompt, type one of these:

        d3    a square; * marks your moves
        hint  shows what your opponent would play
        undo  takes back your last move
        quit  ends, and prints the --start that carries the game on

    Examples:
        python -m othello_gp play greedy
        python -m othello_gp play --level 3 --color white
        python -m othello_gp play swh --start f5d6c3
    """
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
        str | None,
        Option(
            "--as",
            metavar="FORMAT",
            help="Print only the tree, for another program: python (a module whose "
            "evaluate(own, opponent) gives the tree's exact scores), latex (a formula for "
            "amsmath), sympy (an expression for sympify) or dot (a graph for Graphviz).",
        ),
    ] = None,
    simplify: Annotated[
        bool,
        Option(
            "--simplify",
            help="First fold constants, and drop what has no effect. The player makes the "
            "same moves.",
        ),
    ] = False,
) -> None:
    """Print a player's tree as prefix, as infix and as a drawing.

    For a voting population it lists the commonest trees, and draws the first. Of a player that
    searches, it shows the tree alone. --as refuses a voting population and a player that is no
    tree, and --as python refuses a tree with a function of your own.

    Examples:
        python -m othello_gp show "/ white * black black_edges"
        python -m othello_gp show champion --out tree.svg
        python -m othello_gp show champion --as latex --simplify
    """
    from othello_gp.commands import arguments, viewing
    from othello_gp.export import exporting

    if form is not None and out:
        raise EvoplayError("--as prints its text; send it to a file with >, without --out")
    shown = arguments.player(player, written_for)
    if form is not None:
        print(exporting.export_tree(shown, form.lower(), simplify=simplify))  # type: ignore[arg-type]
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
        int,
        Option(
            metavar="N", help="Games for each term, shared among the opponents: 100 to 1 million."
        ),
    ] = 12_000,
    seed: options.Seed = 0,
    written_for: options.WrittenFor = "black",
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .html page with the boards instead.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Show a tree as a sum of terms, with the most important first.

    A tree that is no sum is one term. A player that is no tree, such as `swh` or `master`, is
    refused. The table has these columns:

        loss         how much the score falls when the term is taken out
        ±            the 95% margin of that loss
        early, late  the term's weight at moves 10 and 50
        term         what the weight multiplies, in words and as a formula

    A loss depends on the opponent. If it is negative, the player does better without the term.
    Below the table come the meanings of the words, and boards with the squares that a term reads.

    Examples:
        python -m othello_gp explain champion
        python -m othello_gp explain champion --against swh --out terms.html
    """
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
        Option(
            metavar="N",
            help="Which of the file's games, counted from 1. [default: the first readable one]",
        ),
    ] = None,
    move: Annotated[
        int | None, Option(metavar="N", help="Show only the position after this move.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a .html page with a slider instead. It works offline."),
    ] = None,
    force: options.Force = False,
) -> None:
    """Step through a game.

    In a terminal it waits after each move. Press Enter for the next, or type `back`, a move's
    number or `quit`. A pipe or a file gets every position.

    A position is 64 squares and the side to move, a FEN as Edax writes it, or a diagram. A file
    may be PGN, WTHOR, GGF, SGF, CSV or a list of transcripts.

    Examples:
        python -m othello_gp replay f5d6c3d3c4
        python -m othello_gp replay games.txt --game 2 --out game.html
    """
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
    """Write the games of some files in another format.

    Every move is checked. A broken game is left out, and a notice gives its number, line and
    cause. PGN and GGF keep the names and tags. A .txt file has one game on each line.

    Examples:
        python -m othello_gp convert games.txt --out games.pgn
        python -m othello_gp convert games.txt --moves 8 --out openings.txt
    """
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
    """Count how often a player picks the move that was played.

    The player is shown each position of the games. Forced moves are left out, and a tie goes to
    the first in move order. It prints the rate with a 95% interval, and the rate that a random
    player would have. One game gives no interval.

    Examples:
        python -m othello_gp agreement champion games.txt
    """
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
    """Be a GTP engine, for a board program such as Quarry.

    Give this command to the board program. On a new installation, first run `play --level 2` once,
    so that the engine does not spend its first move compiling.

    It knows protocol_version, name, version, known_command, list_commands, quit, list_games,
    set_game, boardsize, clear_board, komi, play, genmove, reg_genmove, undo, showboard,
    final_score, time_settings and time_left. It ignores letter case, komi and the clock. A forced
    pass may be sent or left out. Asked to move out of turn, it answers `pass`.

    Examples:
        python -m othello_gp gtp master --level 3
    """
    from othello_gp.commands import arguments, playing

    playing.be_an_engine(arguments.at_level(arguments.player(player, written_for), level), seed)


@app.command("players")
def list_players() -> None:
    """List the named players, and the other ways to give one.

    Examples:
        python -m othello_gp players
    """
    from othello_gp.commands.viewing import list_players

    list_players()


@app.command()
def train_edgar(
    seed: Annotated[
        int | None,
        Option(
            metavar="S",
            help="The same seed gives the same weights. [default: the seed of the shipped weights]",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The file for the weights. [default: standard output]"),
    ] = None,
    force: options.Force = False,
) -> None:
    """Learn the weights of the reconstructed Edgar again.

    With the default seed it gives the shipped weights, othello_gp/data/edgar.json.

    Examples:
        python -m othello_gp train-edgar --out edgar.json
    """
    from othello_gp.commands import training

    training.train_edgar(seed, new_file(out, force))
