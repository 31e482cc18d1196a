"""Playing a strategy against every secret at once, by walking its tree of answers."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from evoplay.errors import EvoplayError
from mastermind.kernels.codes import Codes
from mastermind.kernels.scoring import split
from mastermind.players.exhaustive import best_guess, codes_of
from mastermind.players.registry import PLAYERS
from mastermind.rules import Feedback
from mastermind.settings import GuesserSettings


def guess_counts(
    player: str, pegs: int, colors: int, *, repeats: bool = True, feedback: Feedback = "full"
) -> dict[int, int]:
    """Play a one-step rule against every secret, by walking its tree of answers.

    Args:
        player: "knuth", "entropy", "expected-size" or "most-parts".
        pegs: The length of a code.
        colors: The number of colours. The game may have at most 100,000 codes.
        repeats: If false, each colour is used at most once.
        feedback: "exact" if an answer gives only the exact pegs.

    Returns:
        How many secrets take 1, 2, ... guesses.

    Example:
        >>> guess_counts("knuth", 4, 6)
        {1: 1, 2: 6, 3: 62, 4: 533, 5: 694}
    """
    setup = GuesserSettings.read(
        {"player": player, "pegs": pegs, "colors": colors, "repeats": repeats, "feedback": feedback}
    )
    if not hasattr(setup.player.function, "criterion"):
        names = ", ".join(
            name for name, function in PLAYERS.items() if hasattr(function, "criterion")
        )
        raise EvoplayError(f"guess_counts takes one of {names}; for {player}, run a study")
    criterion, rules = vars(setup.player.function)["criterion"], setup.rules
    return walk(
        lambda codes: best_guess(criterion, rules, codes)[0], codes_of(rules), rules.counted_colors
    )


def walk(choose: Callable[[Codes], Codes], secrets: Codes, colors: int) -> dict[int, int]:
    """The secrets by the guesses they take, if `choose` picks from the codes that remain."""
    counts: Counter[int] = Counter()
    pending = [(secrets, 1)]
    while pending:
        codes, depth = pending.pop()
        ordered, ends = split(choose(codes)[np.newaxis], codes, colors)
        start = 0
        for end in ends[:-1].tolist():
            if end - start > 2:
                pending.append((ordered[start:end], depth + 1))
            elif end > start:  # Any strategy guesses one of the last two, and then the other.
                counts[depth + 1] += 1
                counts[depth + 2] += end - start - 1
            start = end
        counts[depth] += len(codes) - start
    return dict(sorted((+counts).items()))
