"""A user's text in LaTeX: it stays text, pdflatex can set it, and its width is known."""

import re
import unicodedata
import warnings
from collections.abc import Iterator

from experiments.plots.lettering import MissingFontWarning, code_point
from experiments.report.blocks import with_minus

_WIDEST_PIECE = 54  # Points.

_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    "–": "--",
    "—": "---",
    "“": "``",
    "”": "''",
    "‘": "`",  # noqa: RUF001
    "’": "'",  # noqa: RUF001
    "…": r"\dots{}",
    "−": "$-$",
    **{each: each for each in "ßæÆœŒøØłŁ¡¿§°€£©"},  # pdflatex reads these itself.
}
_MATHEMATICS = dict(
    zip(
        "×±≤≥≠≈÷·→←↔∞∈∑∏√∂∇εϵφϕς",
        "times pm le ge ne approx div cdot to gets leftrightarrow infty in sum prod surd partial "  # noqa: SIM905
        "nabla varepsilon epsilon varphi phi varsigma".split(),
        strict=True,
    )
)
_GREEK_CAPITALS = "ΓΔΘΛΞΠΣΥΦΨΩ"
_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))  # noqa: RUF001
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escape(text: str) -> str:
    """Text for pdflatex, with places where a long word may break."""
    words = unicodedata.normalize("NFC", with_minus(text)).split()
    missing = dict.fromkeys(each for word in words for each in word if _symbol(each) is None)
    if missing:
        warnings.warn(
            f"LaTeX's own fonts lack {''.join(missing)!r}, so pdflatex prints code points. "
            "XeLaTeX and LuaLaTeX print the text, given a font that has it (Noto Sans CJK for "
            "Chinese, Japanese and Korean).",
            MissingFontWarning,
            stacklevel=1,
        )
    return " ".join(r"\allowbreak{}".join(map(_escaped, pieces(word))) for word in words)


def _escaped(piece: str) -> str:
    symbols = (
        _symbol(each) or rf"\ifdefined\Umathcode {each}\else{{{code_point(each)}}}\fi{{}}"
        if each.isprintable()
        else f"{{{code_point(each)}}}"
        for each in piece
    )
    # Two hyphens that were typed are no dash.
    return "".join(symbols) if "--" not in piece else "{}".join(symbols)


def _symbol(character: str) -> str | None:
    if character in _SYMBOLS or character.isascii():
        return _SYMBOLS.get(character, character)
    if character in _MATHEMATICS:
        return f"$\\{_MATHEMATICS[character]}$"
    if character in _LIKE_LATIN:
        return _LIKE_LATIN[character]
    name = unicodedata.name(character, "").lower().replace("lamda", "lambda")
    if greek := re.fullmatch(r"greek (?:small|capital) letter (\w+)", name):
        if "α" <= character <= "ω" or character in _GREEK_CAPITALS:  # noqa: RUF001
            return f"$\\{greek[1].capitalize() if character.isupper() else greek[1]}$"
        return None
    return _composed(character)


def _composed(character: str) -> str | None:
    """From simpler characters: a letter with accents, a raised digit, a ligature."""
    simpler = unicodedata.normalize("NFKD", character)
    text = ""
    for each in simpler:
        if each in _ACCENTS and text:
            text = f"\\{_ACCENTS[each]}{{{text}}}"
        elif simpler != character and (symbol := _symbol(each)):
            text += symbol
        else:
            return None
    shift = re.match("<(super|sub)>", unicodedata.decomposition(character))
    return f"\\text{shift[1]}script{{{text}}}" if shift else text


def pieces(word: str) -> Iterator[str]:
    """The parts of a word between which a line may end. Each fits the narrowest column."""
    if points(word) <= _WIDEST_PIECE:
        yield word
        return
    for part in re.findall(r"[^-_=/(]*[-_=/(]+|.+", word):
        piece = ""
        for character in part:
            if points(piece + character) > _WIDEST_PIECE:
                yield piece
                piece = ""
            piece += character
        yield piece


def points(text: str) -> float:
    """No less than the width in Computer Modern at 8 pt, which is wider than most fonts."""
    return 8 * sum(map(_ems, text))


def _ems(character: str) -> float:
    if character.isascii() and character.isprintable():
        widths = {".,:;[]il!'|": 0.3, " -fj": 0.36, "()trs": 0.42, "MW": 1.1, 'mw%&#+=<>@"': 0.9}
        other = 0.84 if character.isupper() else 0.54 if character.isdigit() else 0.6
        return next((ems for group, ems in widths.items() if character in group), other)
    if character.isprintable() and _symbol(character):
        return 1.3 if character == "…" else 1.1 * len(unicodedata.normalize("NFKC", character))
    return 5.6  # A code point.
