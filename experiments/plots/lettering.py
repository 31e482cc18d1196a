"""A user's text in a figure: wrapped, never read as mathematics, and in a font that has it."""

import functools
import textwrap
import warnings

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

_LONGEST = 240


class MissingFontWarning(UserWarning):
    """Some characters cannot be drawn or typeset, and stand as their code points."""


class Lettering:
    """Measures text in the font of the current settings, and notes which others it needs."""

    def __init__(self) -> None:
        self._font = FontProperties()
        self._file = str(font_manager.findfont(self._font))
        self._fallbacks: list[str] = []
        self.line = 1.25 * self._font.get_size_in_points() / 72
        """The height of a line, in inches."""

    def fit(self, text: object, inches: float) -> str:
        """The text for a label, in lines no wider than `inches`."""
        whole = self._drawable(str(text))
        whole = whole if len(whole) <= _LONGEST else whole[:_LONGEST] + "…"
        lines, letters = [whole], len(whole)
        while (widest := self.width("\n".join(lines))) > inches and letters > 4:
            letters = max(4, min(letters - 1, int(letters * inches / widest) + 2))
            lines = textwrap.wrap(whole, letters)
        return "\n".join(lines).replace("$", r"\$")

    def width(self, text: str) -> float:
        """Of the widest line, in inches."""
        measure = text_to_path.get_text_width_height_descent
        return max(measure(line, self._font, False)[0] for line in text.split("\n")) / 72

    def height(self, text: str) -> float:
        return self.line * (text.count("\n") + 1) if text else 0

    def add_fonts(self, artist: Artist) -> None:
        """Give the text in `artist` the fonts that `fit` found it to need."""
        for text in artist.findobj(Text) if self._fallbacks else ():
            text.set_fontfamily([*text.get_fontfamily(), *self._fallbacks])

    def _drawable(self, text: str) -> str:
        text = "".join(" " if each.isspace() and each != "\xa0" else each for each in text)
        missing = ""
        for character in dict.fromkeys(text):
            if _has(self._file, character):
                continue
            if (family := _family_with(character)) is None:
                missing += character
            elif family not in self._fallbacks:
                self._fallbacks.append(family)
                self._font.set_family([*self._font.get_family(), family])
        if missing:
            warnings.warn(
                f"No font that matplotlib knows has {missing!r}, so figures show code points. "
                "Install one that has (WenQuanYi Micro Hei or Noto Sans CJK for Chinese), and "
                "delete the font list in matplotlib.get_cachedir().",
                MissingFontWarning,
                stacklevel=1,
            )
        return "".join(code_point(each) if each in missing else each for each in text)


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def _has(file: str, character: str) -> bool:
    return bool(font_manager.get_font(file).get_char_index(ord(character)))


@functools.cache
def _family_with(character: str) -> str | None:
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: font.name)
    # The Last Resort font has every character, as a box.
    upright = (f for f in fonts if f.style == "normal" and not f.name.startswith("Last Resort"))
    regular = (font for font in upright if font.weight in (400, 500, "normal", "regular"))
    return next((font.name for font in regular if _has(font.fname, character)), None)
