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
    widget = ipywidgets.Button(description=label, tooltip=tooltip, layout={"width": "105px"})
    widget.on_click(lambda _: action())
    return widget


def field(kind: Any, label: str, **options: Any) -> Any:
    """A control with a label. It reports a change when the user lets go, or presses Enter."""
    if kind.class_traits().get("continuous_update"):
        options["continuous_update"] = False
    style, layout = {"description_width": "105px"}, {"width": "305px"}
    return kind(description=label, style=style, layout=layout, **options)


def row(*children: Any, gap: int = 0) -> Any:
    """Side by side, as far as the width allows."""
    return ipywidgets.HBox(children, layout={"flex_flow": "row wrap", "grid_gap": f"0 {gap}px"})
