"""The statements of a script or a notebook that make some of its functions and values.

A run folder keeps only this excerpt. The rest would start the study again, and may be private.
What a statement changes cannot always be read from its text, so the excerpt is tried out before it
is kept (`running/rebuilding.py`).
"""

import ast
import contextlib
import dis
import inspect
import linecache
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np
from deap import creator

from evoplay import plugins
from evoplay.registry import Registry, spelled_as_name
from experiments.own_code.survey import GENERATORS, is_users

EXCERPT_FILE = "script-excerpt.py"

# A call that only stands there for its effect is kept if its method's name starts like this.
_CHANGES_ITS_OBJECT = re.compile(
    "(un)?register|decorate|add|renameArguments|append|extend|insert|update|set|sort|reverse|"
    "remove|discard|pop|clear|fill|fit"
)
_REGISTERS = re.compile(r"(\w+)\.register\('\w+',")
_RANDOM_STATE, _ALWAYS = "the random state", "always"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@dataclass
class _Statement:
    node: ast.stmt
    text: str
    is_import: bool
    replaces: set[str] = field(default_factory=set)
    """The names whose earlier values do not matter after it."""
    changes: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)
    reads_later: set[str] = field(default_factory=set)
    """The names that its functions read when they are called."""
    alias: str = ""
    """What it registers in a toolbox, if that is all it does."""


class Script:
    """The script or notebook that is running, as far as it has run."""

    def __init__(self) -> None:
        self._frame = _script_frame()
        self.namespace: dict[str, Any] = self._frame.f_globals if self._frame else {}
        self._functions: dict[str, ast.FunctionDef] = {}

    @property
    def folder(self) -> Path:
        """The script's, or else the current one."""
        file = self.namespace.get("__file__")
        return (Path(file).parent if file else Path.cwd()).resolve()

    def excerpt(self, names: Iterable[str], parts: Iterable[str]) -> str:
        """The source of these global names, and of these registered parts or `creator` classes."""
        statements = [each for node, text in self._nodes() for each in self._read(node, text)]
        wanted = [*names, *map(_entry, parts)]
        kept = _slice(statements, wanted)
        used = {*wanted, *(name for each in kept for name in each.reads | each.reads_later)}
        kept = _slice([part for each in kept for part in self._pruned(each, used)], wanted)
        texts = [each.text for each in kept if each.text.startswith("from __future__")]
        for each in kept:
            texts += [each.text] * (not each.is_import or each.text not in texts)
        spaced = "\n".join(f"\n\n{text}\n\n" if "\n" in text else text for text in texts)
        return f"{spaced.strip()}\n".lstrip()

    def _pruned(self, statement: _Statement, used: set[str]) -> Iterable[_Statement]:
        """A block without the lines that only print, or set a variable that is not in use."""
        if not isinstance(statement.node, ast.If | ast.With | ast.For | ast.While | ast.Try):
            return [statement]
        before, has_changed = statement.node, False
        for node in list(_run_at_once(before)):
            for block in (getattr(node, key, None) for key in ("body", "orelse", "finalbody")):
                if isinstance(block, list) and not isinstance(node, (*_DEFINITIONS, ast.ClassDef)):
                    needed = [each for each in block if not _is_idle(each, used)]
                    has_changed |= len(needed) < len(block)
                    block[:] = needed or [ast.Pass()] * bool(block)
        return (
            self._read(ast.parse(ast.unparse(before)).body[0], []) if has_changed else [statement]
        )

    def _nodes(self) -> Iterator[tuple[ast.stmt, list[str]]]:
        """The top-level statements that have run, each with the lines of its file or cell."""
        if self._frame is None:
            return
        file = self._frame.f_code.co_filename
        linecache.checkcache(file)
        *earlier, current = self.namespace.get("_ih") or ["".join(linecache.getlines(file))]
        for source, line in [
            *((each, sys.maxsize) for each in earlier),
            (current, self._frame.f_lineno),
        ]:
            with contextlib.suppress(SyntaxError, ValueError):  # Such a cell did not run.
                for node in _before(ast.parse(source).body, line):
                    yield node, source.split("\n")

    def _read(self, node: ast.stmt, lines: list[str]) -> Iterator[_Statement]:
        if isinstance(node, ast.Import) and len(node.names) > 1:  # It may name unused files.
            for name in node.names:
                yield from self._read(ast.parse(ast.unparse(ast.Import([name]))).body[0], [])
            return
        try:
            code = compile(ast.Module([node], []), EXCERPT_FILE, "exec", dont_inherit=True)
        except SyntaxError:  # A notebook's `await`.
            return
        statement = _Statement(
            node, _text(node, lines), isinstance(node, ast.Import | ast.ImportFrom)
        )
        _note_names(code, statement, statement.reads, is_top=True)
        if isinstance(node, ast.ImportFrom) and (
            node.module == "__future__" or node.names[0].name == "*"
        ):
            statement.changes.add(_ALWAYS)
        for each in _run_at_once(node):
            self._note_effects(each, statement)
        if isinstance(node, ast.FunctionDef):
            self._functions[node.name] = node
        if found := _REGISTERS.match(ast.unparse(node)) if isinstance(node, ast.Expr) else None:
            statement.alias = found[0]
            if sum(getattr(each, "id", "") == found[1] for each in ast.walk(node)) == 1:
                statement.reads.discard(found[1])  # What it replaces does not matter.
        if statement.is_import or isinstance(node, ast.If):
            statement.changes, statement.replaces = statement.changes | statement.replaces, set()
        yield statement

    def _note_effects(self, node: ast.AST, statement: _Statement) -> None:
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            statement.changes |= self._changed_through(node)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            self._note_bare_call(node.value, statement)
        elif isinstance(node, ast.Call):
            self._note_call(node, statement)

    def _note_bare_call(self, call: ast.Call, statement: _Statement) -> None:
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        is_in_place = any(each.arg == "inplace" for each in call.keywords)
        if name == "shuffle" and call.args:
            statement.changes |= self._changed_through(call.args[0])
        elif name == "seterr":
            statement.changes.add(_ALWAYS)
        elif isinstance(call.func, ast.Attribute):
            if is_in_place or _CHANGES_ITS_OBJECT.match(name):
                statement.changes |= self._changed_through(call.func)
        elif function := self._functions.pop(name, None):  # Taken out, since it may call itself.
            statement.changes |= self._changed_by(function, call)
            self._functions[name] = function

    def _changed_by(self, function: ast.FunctionDef, call: ast.Call) -> set[str]:
        """The global names that a call such as `fill(toolbox)` changes."""
        inside, nodes = _Statement(function, "", False), [*ast.walk(function)]
        for node in nodes:
            self._note_effects(node, inside)
        given = dict(zip((each.arg for each in function.args.args), call.args, strict=False))
        given |= {each.arg or "": each.value for each in call.keywords}
        own = {
            each.id for each in nodes if isinstance(each, ast.Name) and type(each.ctx) is ast.Store
        }
        changed = {name for each in nodes if isinstance(each, ast.Global) for name in each.names}
        for name in (inside.changes | inside.replaces) - own - {_RANDOM_STATE, _ALWAYS}:
            changed |= self._changed_through(given[name]) if name in given else {name}
        return changed

    def _note_call(self, call: ast.Call, statement: _Statement) -> None:
        function = self._value_of(call.func)
        owner = self._value_of(call.func.value) if isinstance(call.func, ast.Attribute) else None
        owner = getattr(function, "__self__", None) if owner is None else owner
        if owner is random or owner is np.random or isinstance(owner, GENERATORS):
            statement.changes.add(_RANDOM_STATE)
            statement.reads.add(_RANDOM_STATE)
        elif is_users(function):
            statement.reads.add(_RANDOM_STATE)
        elif function is creator.create or isinstance(owner, Registry):
            names = (getattr(each, "value", None) for each in call.args[:1])
            statement.replaces |= {_entry(each) for each in names if isinstance(each, str)}

    def _changed_through(self, node: ast.AST) -> set[str]:
        """The name at the start of `a.b[c]`. Not a library's, so `os.environ` is never kept."""
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        value = self._value_of(node)
        is_library = isinstance(value, ModuleType) and not is_users(value)
        is_shared = is_library or isinstance(value, Registry) or type(value).__module__ == "os"
        return {node.id} if isinstance(node, ast.Name) and not is_shared else set()

    def _value_of(self, node: ast.AST) -> Any:
        """What a dotted name stands for now. It looks only into modules, so none of it is run."""
        if isinstance(node, ast.Attribute):
            owner = self._value_of(node.value)
            return getattr(owner, node.attr, None) if isinstance(owner, ModuleType) else None
        return self.namespace.get(node.id) if isinstance(node, ast.Name) else None


def run_excerpt(file: Path, root: Path) -> dict[str, Any]:
    """Its global names. It runs as a script, so its functions travel to workers as they did."""
    script = str(root / EXCERPT_FILE)
    namespace = {"__name__": "__main__", "__file__": script}
    arguments, sys.argv = sys.argv, [script]
    try:
        exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), namespace)
    finally:
        sys.argv = arguments
    return namespace


def _script_frame() -> FrameType | None:
    frame = inspect.currentframe()
    while frame and (frame.f_code.co_name, frame.f_globals.get("__name__")) != (
        "<module>",
        "__main__",
    ):
        frame = frame.f_back
    file = frame and frame.f_globals.get("__file__")
    is_a_tool = file and (plugins.is_installed(Path(file)) or _is_a_command(frame))
    return None if is_a_tool else frame


def _is_a_command(frame: Any) -> bool:
    """Such as `python -m experiments`, or a program that `pip` has installed."""
    spec = frame.f_globals.get("__spec__")
    is_ours = spec and not plugins.is_users_module(spec.name)
    return bool(is_ours or Path(frame.f_globals["__file__"]).parent == Path(sys.executable).parent)


def _before(nodes: Iterable[ast.stmt], line: int) -> Iterator[ast.stmt]:
    """Those that end before the line, also inside the block that holds it."""
    for node in nodes:
        if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test):
            yield from _before(node.body, line)
        elif (node.end_lineno or 0) < line:
            yield node
        elif node.lineno <= line:
            for block in (getattr(node, "body", []), getattr(node, "orelse", [])):
                if block and block[0].lineno <= line <= block[-1].end_lineno:
                    yield from _before(block, line)


def _text(node: ast.stmt, lines: list[str]) -> str:
    """As it was written, with its comments, if it has its lines to itself."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    own = lines[first - 1 : node.end_lineno]
    rest = own[-1].encode()[node.end_col_offset :].strip() if own else b";"
    return ast.unparse(node) if node.col_offset or rest.startswith(b";") else "\n".join(own)


def _run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes inside a statement, without the bodies of its functions."""
    yield node
    inner = getattr(node, "decorator_list", []) if isinstance(node, _DEFINITIONS) else None
    for child in ast.iter_child_nodes(node) if inner is None else inner:
        yield from _run_at_once(child)


def _note_names(code: CodeType, statement: _Statement, reads: set[str], *, is_top: bool) -> None:
    """Python's compiler knows which names are global."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            reads.add(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            reads.add(_entry(step.argval))  # As in `creator.Individual`.
        elif step.opname in ("STORE_NAME", "STORE_GLOBAL") and is_top:
            statement.replaces.add(step.argval)
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        is_function = inner.co_flags & inspect.CO_OPTIMIZED and "comp>" not in inner.co_name
        _note_names(inner, statement, statement.reads_later if is_function else reads, is_top=False)


def _entry(name: str) -> str:
    """A registered part or a `creator` class, as a name that no variable can have."""
    return f"the entry {spelled_as_name(name)}"


def _is_idle(node: ast.stmt, used: set[str]) -> bool:
    if isinstance(node, ast.Assign):  # A call may draw random numbers that later lines follow.
        has_call = any(isinstance(each, ast.Call) for each in ast.walk(node))
        return not (has_call and _RANDOM_STATE in used) and all(
            isinstance(each, ast.Name) and each.id not in used for each in node.targets
        )
    return isinstance(node, ast.Expr) and ast.unparse(node).startswith("print(")


def _slice(statements: list[_Statement], names: list[str]) -> list[_Statement]:
    places = _needed(statements, names) and _needed(statements, [*names, _ALWAYS])
    return [statements[place] for place in sorted(places)]


def _needed(statements: list[_Statement], names: list[str]) -> set[int]:
    """The places of the statements on which the final values of these names depend."""
    writers = defaultdict(list)
    for place, each in enumerate(statements):
        for name in each.replaces | each.changes:
            writers[name].append(place)
    end, kept, seen = len(statements), set[int](), set[tuple[str, int]]()
    waiting = [(name, end) for name in names]
    while waiting:
        name, moment = wanted = waiting.pop()
        if wanted in seen:
            continue
        seen.add(wanted)
        for place in _last_writers(name, moment, statements, writers):
            kept.add(place)
            waiting += [(each, place) for each in statements[place].reads]
            waiting += [
                (each, at) for each in statements[place].reads_later for at in (moment, end)
            ]
    return kept


def _last_writers(
    name: str, moment: int, statements: list[_Statement], writers: Mapping[str, list[int]]
) -> Iterator[int]:
    """Backwards from the moment, up to the statement that gave the name a new value."""
    aliases = set()
    for place in reversed(writers.get(name, [])):
        if place < moment and statements[place].alias not in aliases:
            aliases |= {statements[place].alias} - {""}
            yield place
            if name in statements[place].replaces:
                return
