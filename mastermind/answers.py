"""Answers as people write them: two numbers, numbers with labels, or key pegs."""

import re
import unicodedata

_DASHES = str.maketrans("−–—‐", "----")  # noqa: RUF001
_LONGEST = 100

_NUMBER = r"([0-9]{1,6})(?:\.0+)?"
# `b` is a black peg or a bull, and so exact, but in 1A2B it is misplaced: the other label decides.
_EXACT, _MISPLACED = r"exact|blacks?|bulls?|reds?|a|r", r"misplaced|whites?|cows?|w|c"
_LABEL, _AND = rf"({_EXACT}|{_MISPLACED}|b)", r"(?:[,;/\s]|and)*"
_NUMBERS = re.compile(rf"\+?\s*{_NUMBER}\s*(?:\"?[,;/|\s]\s*\"?-?|-)\s*{_NUMBER}")
_LABELS_AFTER = re.compile(rf"{_NUMBER}\s*{_LABEL}{_AND}{_NUMBER}\s*{_LABEL}")
_LABELS_BEFORE = re.compile(rf"{_LABEL}[\s=:]*{_NUMBER}{_AND}{_LABEL}[\s=:]*{_NUMBER}")
_ONE_LABEL = re.compile(rf"{_NUMBER}(?:\s*(?=\w\w))?{_LABEL}")
_EXACT_ALONE = re.compile(rf"\+?\s*{_NUMBER}\s*(?:{_EXACT}|b|correct|right|hits?)?")

_BLACK_KEYS, _WHITE_KEYS, _HOLES = "b●⚫", "wc○⚪", r"·._\-"
_KEY = f"[{_BLACK_KEYS}{_WHITE_KEYS}{_HOLES}]"
_KEYS = re.compile(rf"(?:{_KEY}[ ,]*)+|none|nothing")


def _at_end(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.])(?:{'|'.join(patterns)})[\s>)\],;|.\"']*$")


NUMBERS_AT_END = _at_end(_NUMBERS.pattern)
COUNTS_AT_END = _at_end(*(p.pattern for p in (_NUMBERS, _LABELS_AFTER, _LABELS_BEFORE, _ONE_LABEL)))
EXACT_AT_END = _at_end(_EXACT_ALONE.pattern)
KEYS_AT_END = _at_end(rf"(?<=[\s,;:=|<(\[\"'])(?:{_KEY}+|{_KEY}(?: {_KEY})+|none|nothing)")


def plain(text: str) -> str:
    """In lower case, with the usual form of each character."""
    return unicodedata.normalize("NFKC", text).translate(_DASHES).strip().lower()


def _bare(text: str) -> str:
    return " ".join(re.sub("[<>()\\[\\]\"'“”\ufe0f]", " ", plain(text)).split()).strip(" ,;|")


def exact_in(text: str) -> int | None:
    """The answer of a game that tells only the exact pegs, as in `2` or `2 correct`."""
    found = _EXACT_ALONE.fullmatch(_bare(text)[: _LONGEST + 1].strip(" ,;|."))
    return int(found[1]) if found else None


def counts_in(text: str) -> tuple[int, int] | None:
    """The exact and the misplaced pegs, or None if the text is no answer or is ambiguous."""
    bare = _bare(text)
    if len(bare) > _LONGEST:
        return None
    if _KEYS.fullmatch(bare):
        return sum(map(bare.count, _BLACK_KEYS)), sum(map(bare.count, _WHITE_KEYS))
    bare = bare.strip(" ,;|.")
    if found := _NUMBERS.fullmatch(bare):
        return int(found[1]), int(found[2])
    if found := _LABELS_AFTER.fullmatch(bare):
        return _by_labels(found[1], found[2], found[3], found[4])
    if found := _LABELS_BEFORE.fullmatch(bare):
        return _by_labels(found[2], found[1], found[4], found[3])
    if found := _ONE_LABEL.fullmatch(bare):
        return _by_labels(found[1], found[2], "0", "b")
    return None


def _by_labels(one: str, its_label: str, other: str, others_label: str) -> tuple[int, int] | None:
    first, second = _exactness(its_label), _exactness(others_label)
    if first == second:
        return None
    return (int(one), int(other)) if first > second else (int(other), int(one))


def _exactness(label: str) -> int:
    return 0 if label == "b" else 1 if re.fullmatch(_EXACT, label) else -1
