"""The small phrases that findings and warnings share."""

from collections.abc import Iterable

from experiments.analysis.estimates import ALPHA
from experiments.store.folder import some_of


def p_text(p: float) -> str:
    """Never rounded across the level of significance."""
    return "< 0.001" if p < 0.001 else f"{p:.4f}" if abs(p - ALPHA) < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return f"p {p_text(p)}" if p < 0.001 else f"p = {p_text(p)}"


def listed(phrases: Iterable[str], word: str = "and", most: int = 6) -> str:
    phrases = list(phrases)
    if 1 < len(phrases) <= most:
        return f"{', '.join(phrases[:-1])} {word} {phrases[-1]}"
    return some_of(phrases, most - 1)


def named(names: Iterable[str], word: str = "and") -> str:
    return listed((f"“{name}”" for name in names), word)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
