"""The end of a report: its study and code as text, and the command that repeats it."""

import itertools
import json
import re
import shlex
from collections.abc import Iterator, Mapping
from importlib.util import decode_source
from typing import Any

import pandas as pd

from evoplay.errors import EvoplayError
from experiments.own_code.paths import as_needed
from experiments.report.blocks import Block, Code, Folded, Table, Text
from experiments.store.kept_study import STUDY_FOLDER, KeptPart, code_as_run, read_parts
from experiments.store.run import Run

STUDY, REPEATING = "The study and its code", "Repeat this study"

_LONGEST_LISTING = 100_000  # Characters: about 30 printed pages.


def study_and_code(run: Run) -> Iterator[Block]:
    """For a page that is handed in. The code is only read, and never run."""
    parts = _kept_parts(run)
    for place, part in enumerate(parts):
        if part.why_not_kept or not isinstance(part.values, dict):
            continue
        which = f" of part {place + 1}" if len(parts) > 1 else ""
        blocks = list(_listing("\n".join(_toml_lines(part.values)).strip()))
        if part.overrides:
            changes = (f"{key} = {_toml_value(each)}" for key, each in part.overrides.items())
            blocks += [Text("These values were changed for this run:"), Code("\n".join(changes))]
        yield Folded(f"The study{which}, without its comments", blocks)
        for name, text in code_as_run(run.folder, place, part).items():
            if text is None:
                yield Text(f"{name} is not shown: its copy was changed or removed after the run.")
            elif text.strip():
                yield Folded(f"The code{which} in {name}", list(_listing(_decoded(text))))


def _decoded(code: bytes) -> str:
    try:
        return decode_source(code)
    except (SyntaxError, UnicodeError):
        return code.decode(errors="replace")


def _listing(text: str) -> Iterator[Block]:
    yield Code(text[:_LONGEST_LISTING].rstrip())
    if len(text) > _LONGEST_LISTING:
        yield Text(f"It is too long to show in full. The rest is in {STUDY_FOLDER}/.")


def _toml_lines(table: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[str]:
    """A table of the study, and each of its setups, gets a heading. Deeper ones are inline."""
    headed = path in ((), ("setups",))
    inner = {k: v for k, v in table.items() if headed and isinstance(v, dict) and "$" not in v}
    plain = [_toml_pair(key, each) for key, each in table.items() if key not in inner]
    if path and (plain or not inner):
        yield f"\n[{'.'.join(map(_toml_key, path))}]"
    yield from plain
    for key, each in inner.items():
        yield from _toml_lines(each, (*path, key))


def _toml_pair(key: str, value: Any) -> str:
    return f"{_toml_key(key)} = {_toml_value(value)}"


def _toml_key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _toml_value(key)


def _toml_value(value: Any) -> str:
    """A study from Python can also hold functions and None. They are shown as in Python."""
    match value:
        case {"$": "name", "of": [_, name, *keys]}:
            return str(name) + "".join(f"[{_toml_value(each)}]" for each in keys)
        case {"$": kind, "of": inner}:
            return f"{kind}({_toml_value(inner)})"
        case dict():
            return "{" + ", ".join(itertools.starmap(_toml_pair, value.items())) + "}"
        case list():
            return f"[{', '.join(map(_toml_value, value))}]"
        case str() | bool():
            return json.dumps(value, ensure_ascii=False)
    return str(value)


def _kept_parts(run: Run) -> list[KeptPart]:
    try:
        return read_parts(run.folder)
    except EvoplayError:  # The results are whole without it.
        return []


def how_to_repeat(run: Run) -> Iterator[Block]:
    parts = _kept_parts(run)
    reasons = [each.why_not_kept for each in parts if each.why_not_kept]
    if reasons or not parts:
        why = f": {reasons[0]}" if reasons else ""
        yield Text(f"This folder does not keep its study, so it cannot repeat itself{why}.")
        return
    if data := {as_needed(name): each for part in parts for name, each in part.data.items()}:
        caption = "The data files that it reads. They are not kept: put them in the current folder."
        frame = pd.DataFrame({"File": list(data), "SHA-256": list(data.values())})
        yield Table("data-files", caption, frame)
    text = "Run this beside the run folder."
    if any(each.code for each in parts):
        text += f" It runs the author's code, which is in {STUDY_FOLDER}/: read that first."
    yield Text(text)
    here = f"./{run.folder.name}"  # A bare name could be a bundled study's, or an option.
    yield Code(shlex.join(["python", "-m", "experiments", here, "--out", f"{here}-again"]))
