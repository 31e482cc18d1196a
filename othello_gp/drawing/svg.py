"""The frame of every picture. It uses no ids or style sheets, so a page can hold many."""

from collections.abc import Iterable
from html import escape


def picture(
    width: float, height: float, description: str, shapes: Iterable[str], *, shrinks: bool = True
) -> str:
    style = "max-width:100%;height:auto" if shrinks else "max-width:none"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" role="img" aria-label="{escape(description)}" '
        f'style="{style}" font-size="12" text-anchor="middle" '
        'font-family="Menlo,Consolas,DejaVu Sans Mono,monospace">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(shapes)}</svg>'
    )


def label(x: float, y: float, text: str, color: str = "#222") -> str:
    """Text centred on a point."""
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" fill="{color}">{escape(text)}</text>'
