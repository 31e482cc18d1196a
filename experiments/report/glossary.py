"""Explaining each of a game's terms where the report first uses it."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence

from evoplay.plugins import is_built_in
from evoplay.registry import Registry, purpose_of
from experiments.report.blocks import (
    Block,
    Bullets,
    Chart,
    Folded,
    Section,
    Table,
    Terms,
    Text,
    cell_text,
)


def with_terms_explained(sections: Sequence[Section]) -> list[Section]:
    waiting = {term: text for section in sections for term, text in section.terms.items()}
    return [
        dataclasses.replace(section, blocks=list(_explained(section.blocks, waiting)))
        for section in sections
    ]


def described(registry: Registry, name: str) -> str:
    """The first paragraph of a built-in part's docstring. Empty for a user's part."""
    function = dict(registry.items()).get(name)
    return purpose_of(function).replace("`", "") if function and is_built_in(function) else ""


def _explained(blocks: Iterable[Block], waiting: dict[str, str]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Folded):  # It may stay closed, so its terms are explained again.
            yield Folded(block.summary, list(_explained(block.blocks, dict(waiting))))
            continue
        yield block
        used: dict[str, str] = {}
        text = _text_of(block) if waiting else ""
        while found := [term for term in waiting if _mentions(text, term)]:
            used |= {term: waiting.pop(term) for term in found}
            text = " ".join(used.values())
        if used:
            yield Terms(used)


def _mentions(text: str, term: str) -> bool:
    """A word in quotes is a setup's name."""
    return bool(re.search(rf"(?<![\w“-]){re.escape(term)}(?![\w-])", text, re.IGNORECASE))


def _text_of(block: Block) -> str:
    match block:
        case Text():
            return block.text
        case Bullets():
            return " ".join(block.items)
        case Chart():
            return block.caption
        case Table():
            cells = map(cell_text, block.frame.head(200).to_numpy().flat)
            return " ".join([block.caption, *map(str, block.frame.columns), *cells])
    return ""
