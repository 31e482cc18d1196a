"""The options that several commands take, and the game that they describe."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from evoplay.cli import notify
from evoplay.errors import EvoplayError
from mastermind.rules import Code, Rules
from mastermind.text.notation import COLOR_NAMES, Alphabet

if TYPE_CHECKING:
    from mastermind.evolution.toolbox import PlayerToolbox

Pegs = Annotated[
    int | None,
    Option(
        metavar="M",
        help="The length of a code, 1 to 16. "
        "[default: that of the codes given, or 4; for the demonstration 8]",
    ),
]
Colors = Annotated[
    int | None,
    Option(
        "--colors",
        "--colours",
        metavar="N",
        help="The number of colours, 2 to 36. By default 6, or 8 for colour names and the "
        "demonstration, or all of your own alphabet. If the codes given need more, it is 10, 16 "
        "or 36.",
    ),
]
Repeats = Annotated[
    bool,
    Option("--repeats/--no-repeats", help="Whether a code may repeat a colour. [default: it may]"),
]
ALPHABET = Option(
    "--alphabet",
    metavar="NAME",
    help="How codes are written: digits (0-9, then a-z), letters, colors (white, black, green, "
    "...), a range such as 1-6 or A-F, or your own names, such as R,G,B,Y. Spaces or commas may "
    "stand between pegs. [default: digits]",
)
AlphabetName = Annotated[str, ALPHABET]
FeedbackName = Annotated[
    str | None,
    Option(
        "--feedback",
        metavar="KIND",
        help="What an answer tells: full, or exact for only the exact pegs. [default: full]",
    ),
]
Maker = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Who answers: honest, liar, or adversary, who keeps no secret and gives the "
        "answer that leaves the most codes. [default: honest]",
    ),
]
Lies = Annotated[
    int | None,
    Option(metavar="N", help="Up to N answers may be false, at most 10. The maker is then a liar."),
]
Player = Annotated[
    str, Option(metavar="NAME", help="Who guesses. The command `players` lists them.")
]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change an option of the player, as in population=500. May be repeated.",
    ),
]
Seed = Annotated[int, Option(metavar="S", help="The same seed gives the same game.")]

_USUAL_COLORS = (6, 10, 16, 36)
_USUAL_NAMED_COLORS = (8, 16)  # The demonstration has eight.


def rules_for(
    pegs: int | None,
    colors: int | None,
    repeats: bool,
    alphabet: str,
    codes: Sequence[Code] = (),
    usual: Rules | None = None,
) -> tuple[Rules, Alphabet]:
    """The game that the options describe. What they leave open follows from the codes given.

    `usual` is a size that the player prefers to the classic 4×6.
    """
    if pegs is None:
        pegs = len(codes[0]) if codes else usual.pegs if usual else 4
    if colors is None:
        colors = len(Alphabet.named(alphabet).names)
        if Alphabet.is_open_ended(alphabet):
            needed = 1 + max(map(max, codes), default=0)
            counts = _USUAL_NAMED_COLORS if colors == len(COLOR_NAMES) else _USUAL_COLORS
            tried = [usual.colors, *counts] if usual else counts
            colors = min(colors, next(each for each in tried if each >= needed))
            if codes:
                notify(f"Assuming {colors} colours; --colors sets another number.")
    rules = Rules(pegs, colors, repeats)
    return rules, Alphabet.of(rules, alphabet)


def chosen(
    assignments: list[str] | None, feedback: str | None, maker: str | None, lies: int | None
) -> dict[str, Any]:
    """The settings that `--set` and the options of the variants give."""
    from evoplay.assignments import read_assignments
    from mastermind.settings import GuesserSettings

    maker = "liar" if maker is None and lies is not None else maker
    flags = {"feedback": feedback, "maker": maker, "maker.lies": lies}
    texts = [f"{key}={value}" for key, value in flags.items() if value is not None]
    return read_assignments([*texts, *(assignments or [])], GuesserSettings)


def toolbox_for(rules: Rules, player: str, settings: dict[str, Any]) -> PlayerToolbox:
    from mastermind.settings import make_toolbox

    given = {"pegs": rules.pegs, "colors": rules.colors, "repeats": rules.repeats, "player": player}
    for key in given.keys() & settings.keys():
        raise EvoplayError(f"{key} has an option of its own, --{key}; --set is for the player's")
    return make_toolbox(**given, **settings)
