"""Small phrases that messages, findings, tables and figures share."""

import math
from collections import Counter
from collections.abc import Iterable

SMALLEST_WITHOUT_EXPONENT = 1e-4


def listed(things: Iterable[object], word: str = "and", most: int = 6) -> str:
    """Such as "a, b and c". A longer list than `most` ends with "and 3 more"."""
    texts = list(map(str, things))
    if len(texts) > most:
        return f"{', '.join(texts[: most - 1])} and {len(texts) - most + 1:,} more"
    return f"{', '.join(texts[:-1])} {word} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def named(names: Iterable[str], word: str = "and", most: int = 6) -> str:
    return listed((f"“{name}”" for name in names), word, most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def span(counts: Iterable[float]) -> str:
    """Such as "15" or "18 to 56"."""
    counts = list(counts)
    least, most = min(counts), max(counts)
    return f"{least:,.0f}" if least == most else f"{least:,.0f} to {most:,.0f}"


def capitalized(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def as_label(column: str) -> str:
    return capitalized(column.replace("_", " "))


def printable(text: str) -> str:
    """Without control codes, which a terminal would obey."""
    return "".join(each if each.isprintable() else " " for each in text)


def namesake_marks(things: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """For each (name, identity), a suffix that numbers different things of one name."""
    seen, marks = Counter[str](), {}
    for name, identity in dict.fromkeys(things):
        seen[name] += 1
        marks[name, identity] = f" (no. {seen[name]} of that name)" if seen[name] > 1 else ""
    return marks


def number(value: float) -> str:
    """About three significant digits. Only a tiny number gets an exponent."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else str(value)
    if 0 < abs(value) < SMALLEST_WITHOUT_EXPONENT:
        return f"{value:.2e}"
    digits = 0 if float(value).is_integer() else decimals(abs(value) / 10)
    text = f"{value:z,.{digits}f}"
    return text.rstrip("0").rstrip(".") if digits else text


def decimals(width: float) -> int:
    """As many as show two significant digits of `width`."""
    return min(max(1 - math.floor(math.log10(width)), 0), 6) if 0 < width < math.inf else 0
