"""What both panels are built from."""

import contextlib
from collections.abc import Callable, Iterator
from html import escape
from typing import Any

import ipywidgets

from evoplay.errors import EvoplayError


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    def __repr__(self) -> str:
        """What a saved notebook shows in its place. ipywidgets would list every control."""
        return f"<{type(self).__name__}: run this cell in JupyterLab to use it>"


class Message(ipywidgets.HTML):  # type: ignore[misc]
    """Where errors show. Raised in a widget's callback, they would reach only the browser's log."""

    @contextlib.contextmanager
    def catching(self) -> Iterator[None]:
        self.value = ""
        try:
            yield
        except Exception as error:  # A user's own player can fail in any way.
            kind = "" if isinstance(error, EvoplayError) else f"{type(error).__name__}: "
            self.value = as_html(f"{kind}{error}", "color:#c0392b;font-weight:600")


def as_html(text: str, style: str = "") -> str:
    lines = escape(text).replace("\n", "<br>")
    return f'<div class="mathjax_ignore" style="line-height:1.5;{style}">{lines}</div>'


def button(label: str, action: Callable[[], None], tooltip: str) -> Any:
    """Do not disable it for what a text box holds: the text arrives only with the next click."""
    widget = ipywidgets.Button(description=label, tooltip=tooltip, layout={"width": "105px"})
    widget.on_click(lambda _: action())
    return widget


def field(kind: Any, label: str, **options: Any) -> Any:
    """A control with a label. It reports a change when the user lets go, or presses Enter."""
    if kind.class_traits().get("continuous_update"):
        options["continuous_update"] = False
    style, layout = {"description_width": "105px"}, {"width": "305px"}
    return kind(description=label, style=style, layout=layout, **options)


class NumberField(ipywidgets.HBox):  # type: ignore[misc]
    """A text box, with a slider if it has `limits`: the lowest, the highest and the step.

    ipywidgets' own number boxes and sliders change a wrong number without a word. This one keeps
    what was typed, so that the settings can say what is wrong with it.
    """

    def __init__(self, label: str, limits: tuple[float, float, float] | None = None) -> None:
        self.box = field(ipywidgets.Text, label)
        super().__init__([self.box])
        if limits:
            self._add_slider(*limits)

    @property
    def value(self) -> Any:
        """The text itself, if it is no number."""
        for kind in int, float:
            with contextlib.suppress(ValueError):
                return kind(self.box.value)
        return self.box.value

    @value.setter
    def value(self, number: float) -> None:
        self.box.value = str(number)

    def _add_slider(self, low: float, high: float, step: float) -> None:
        kind = ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider
        slider = kind(min=low, max=high, step=step, readout=False, continuous_update=False)
        self.box.layout.width, slider.layout.width = "170px", "131px"
        self.children = self.box, slider

        def nearest() -> Any:
            is_number = not isinstance(self.value, str)
            return type(step)(min(max(low, self.value), high)) if is_number else None

        def slid(_: Any) -> None:
            if slider.value != nearest():  # Otherwise it has only followed the box.
                self.value = round(slider.value, 6)

        def typed(_: Any) -> None:
            if (place := nearest()) is not None:
                slider.value = place

        self.box.observe(typed, "value")
        slider.observe(slid, "value")


def row(*children: Any, gap: int = 0) -> Any:
    """Side by side, as far as the width allows."""
    return ipywidgets.HBox(children, layout={"flex_flow": "row wrap", "grid_gap": f"0 {gap}px"})
