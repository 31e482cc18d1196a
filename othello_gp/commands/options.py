"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

LEVELS = {1: (1, 0), 2: (3, 6), 3: (5, 10), 4: (7, 14), 5: (9, 16)}
"""The depth of the search, and the empty squares from which the endgame is exact.

The depths are odd, so that a line ends with the player's own move, as in its training.
"""

_PLAYER = "A name, a player file or an expression in quotes; the `players` command lists all forms."

PlayerText = Annotated[str, Argument(metavar="PLAYER", help=_PLAYER)]
OpponentText = Annotated[str, Argument(metavar="OPPONENT", help="Another player.")]
PlayerTexts = Annotated[list[str], Argument(metavar="PLAYER...", help=_PLAYER)]
WrittenFor = Annotated[
    str, Option(metavar="COLOR", help="The side that expressions were written for.")
]
Level = Annotated[
    int | None,
    Option(
        metavar="N",
        help="How far the player looks ahead, in plies + empty squares solved exactly: "
        + ", ".join(f"{level} is {depth}+{endgame}" for level, (depth, endgame) in LEVELS.items()),
    ),
]
Seed = Annotated[int, Option(metavar="S", help="The same seed gives the same result.")]
Force = Annotated[bool, Option("--force", help="Replace the --out file if it exists.")]
Timeout = Annotated[
    float, Option(metavar="SECONDS", help="How long a GTP engine may take over one answer.")
]

Games = Annotated[
    int | None,
    Option(
        metavar="N",
        help="Games for each pair, with colours in turn.  [default: 1000, or two for each opening]",
    ),
]
Openings = Annotated[
    Path | None,
    Option(metavar="FILE", help="Start from this file's positions, each with both colours."),
]
Collections = Annotated[
    list[Path],
    Argument(metavar="FILE...", help="Games as PGN, WTHOR, GGF, SGF, CSV or transcripts."),
]
Epsilon = Annotated[float, Option(metavar="P", help="The chance that a move is made at random.")]
TieRule = Annotated[
    str, Option(metavar="RULE", help="Among equally good moves: random, or the first.")
]
OpeningMoves = Annotated[int, Option(metavar="N", help="Each side's first N moves are random.")]
GamesFile = Annotated[
    Path | None, Option(metavar="FILE", help="Save the games: as .pgn or .ggf, or else one a line.")
]
