"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

LEVELS = {1: (1, 0), 2: (3, 6), 3: (5, 10), 4: (7, 14), 5: (9, 16)}
"""The depth of the search, and the empty squares from which the endgame is exact.

The depths are odd, so that a line ends with the player's own move, as in its training.
"""

_LEVELS = (
    f"\n{level}: {depth} plies, and perfect from {endgame} empty squares"
    for level, (depth, endgame) in list(LEVELS.items())[1:]
)
_PLAYER = "A name, a player file or an expression in quotes; the `players` command lists all forms."

PlayerText = Annotated[str, Argument(metavar="PLAYER", help=_PLAYER)]
OpponentText = Annotated[str, Argument(metavar="OPPONENT", help="Another player.")]
PlayerTexts = Annotated[list[str], Argument(metavar="PLAYER...", help=_PLAYER)]
WrittenFor = Annotated[
    str, Option(metavar="COLOR", help="The side that expressions were written for: black or white.")
]
Level = Annotated[
    int | None,
    Option(
        metavar="N",
        help="How far the player looks ahead.\n1: one ply (the default)" + "".join(_LEVELS),
    ),
]
Seed = Annotated[int, Option(metavar="S", help="The same seed gives the same result.")]
Force = Annotated[bool, Option("--force", help="Replace the --out file if it exists.")]
Timeout = Annotated[
    float,
    Option(
        metavar="SECONDS",
        help="How long a GTP engine may take over one answer, at most a day. A slower "
        "engine is ended.",
    ),
]

Games = Annotated[
    int | None,
    Option(
        metavar="N",
        help="Games for each pair, with colours in turn; at most 10 million. "
        "[default: 1000, or two for each opening]",
    ),
]
Openings = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Start from the positions in which this file's games end, each with both "
        "colours. `convert --moves` makes such a file. --epsilon still applies.",
    ),
]
Collections = Annotated[
    list[Path],
    Argument(metavar="FILE...", help="Games as PGN, WTHOR, GGF, SGF, CSV or transcripts."),
]
Epsilon = Annotated[
    float, Option(metavar="P", help="The chance that a move, by either side, is made at random.")
]
TieRule = Annotated[
    str,
    Option(
        metavar="RULE",
        help="Which of equally good moves is played: random, or first in move order.",
    ),
]
OpeningMoves = Annotated[
    int, Option(metavar="N", help="Each side's first N moves are random; at most 30.")
]
GamesFile = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="Save the games, at most 100,000: as .pgn or .ggf, or else one on each line.",
    ),
]
