"""The reference pages' text, from the code's own settings, registries, docstrings and help.

Each page under `reference/` is a stub. `PAGES` gives the Markdown that the site adds to it.
"""

import contextlib
import functools
import inspect
import io
import json
import os
import re
import runpy
import sys
import types
import typing
from unittest import mock

from pydantic.fields import FieldInfo

from docs.public import PUBLIC, ROOT
from evoplay.plugins import is_built_in
from evoplay.registry import REGISTRIES, Part, Registry, options_of
from evoplay.settings import OneOrMore, Settings
from evoplay.toolboxes import split_docstring
from experiments.mastermind.game import Mastermind
from experiments.networks.game import Networks
from experiments.othello.game import Othello
from experiments.planning.ranges import Interval
from experiments.planning.study import Study
from experiments.problem import PaperOptions
from othello_gp.evolution.presets import PRESETS
from othello_gp.networks.learning import LEARNINGS
from othello_gp.trees.languages import LANGUAGES, make_language

# Headings, each with its settings. A setting that is missing here stands under "Other settings".
MASTERMIND_GROUPS = {
    "The game": "pegs colors repeats feedback maker max_guesses",
    "The player": "player first_guess record_generations",
}
OTHELLO_GROUPS = {
    "The run": "preset population generations game_budget threads",
    "Trees": "language primitives terminals functions phases adfs initial_depth max_depth "
    "max_nodes start",
    "Breeding": "selection breeding crossover crossover_rate mutation mutation_rate repair elite "
    "tuning tune_every",
    "Training games": "opponent games color openings epsilon ties common_games",
    "Fitness": "fitness penalty objectives evaluation teacher positions",
    "Choosing the winner": "judge finalists validation_games",
    "Testing the winner, in a study": "test_games test_opponents plain_tests progress_games "
    "general_progress_games",
}
NETWORK_GROUPS = {
    "Evolving shapes": "shapes start max_squares phases population generations selection "
    "crossover_rate mutation_rate changes error_games learning learning_games opponent games",
    "Training and testing the winner, in a study": "final_games final_learning final_phases "
    "stretches unit test_opponents test_games progress_games general_progress_games",
}
STUDY_GROUPS = {
    "What is studied": "game trial title question format",
    "Setups": "defaults setups grid",
    "Trials": "trials seed tuning_trials",
    "Comparisons": "measure baseline controls group_by margin report",
}

_PLURALS = {"fitness": "Fitness measures", "penalty": "Penalties", "demonstration": "Demonstration"}
_TYPES = {
    bool: "true or false",
    int: "whole number",
    float: "number",
    str: "text",
    dict: "table",
    typing.Any: "",
}
_TYPES_BY_NAME = {
    "Opponent": "opponent",
    "Teacher": "teacher",
    "Objective": "objective",
    "MeasureChoice": "measure",
    "OpeningBook": "file or list",
}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
_NO_DEFAULT = inspect.Parameter.empty


def mastermind_page():
    page = Page("mastermind")
    yield from page.settings(Mastermind.settings, MASTERMIND_GROUPS, "Settings")
    yield from page.report_options(Mastermind.report_options)
    for registry in Mastermind.registries.values():
        yield from page.parts(registry)


def othello_page():
    page = Page("othello")
    yield from page.settings(Othello.settings, OTHELLO_GROUPS, "Settings")
    yield from page.report_options(Othello.report_options)
    yield "## Presets"
    for name, preset in PRESETS.items():
        lines = "\n".join(f"{key} = {toml(value)}" for key, value in preset({}).items())
        yield page.entry(("preset", name), [inspect.getdoc(preset), f"```toml\n{lines}\n```"])
    for registry in Othello.registries.values():
        yield from page.parts(registry)
    page = Page("networks")
    yield from page.settings(Networks.settings, NETWORK_GROUPS, "Settings of networks")
    yield from page.parts(LEARNINGS)


def study_page():
    page = Page("study")
    yield from page.settings(Study, STUDY_GROUPS, "Keys")
    yield from ("## A range of numbers", inspect.getdoc(Interval))
    yield from page.fields(Interval, ("range",))
    yield from page.report_options(PaperOptions)


def commands_page():
    for module in command_modules():
        text = help_of(module)
        yield from (f"## python -m {module}", f"```text\n{text}```")
        listed = re.search(r"^Commands:\n((?:  .*\n)+)", text, re.M)
        for name in re.findall(r"^  (\S+)", listed[1], re.M) if listed else ():
            yield from (f"### {module} {name}", f"```text\n{help_of(module, name)}```")


PAGES = {
    "mastermind-settings": mastermind_page,
    "othello-settings": othello_page,
    "study-file": study_page,
    "commands": commands_page,
}


@functools.cache
def text_of(page):
    return "\n" + "\n\n".join(PAGES[page]()) + "\n"


class Page:
    """Writes entries, each named by a path such as `othello.crossover.subtree.function_share`."""

    def __init__(self, scope):
        self.scope = scope
        self._tables_shown = set()

    def entry(self, path, paragraphs, hint=typing.Any, default=_NO_DEFAULT):
        """The directive `entry` of `site.py`. Its fence is longer than those of inner entries."""
        fence, name = ":" * (12 - len(path)), path[-1]
        shown = (
            name if default in (_NO_DEFAULT, None, "", [], (), {}) else f"{name} = {toml(default)}"
        )
        head = f"{fence}{{entry}} {shown}\n:path: {self.scope}.{'.'.join(path)}"
        takes = f"\n:takes: {json.dumps(kind)}" if (kind := type_of(hint)) else ""
        return "\n\n".join([head + takes, *filter(None, paragraphs), fence])

    def settings(self, model, groups, title):
        yield from (f"## {title}", inspect.getdoc(model))
        groups = {heading: keys.split() for heading, keys in groups.items()}
        others = [key for key in model.model_fields if not any(key in g for g in groups.values())]
        for heading, keys in (groups | {"Other settings": others}).items():
            if keys:
                yield from (f"### {heading}", *self.fields(model, ("setting",), keys))

    def report_options(self, model):
        """A game's page has only those that the game adds."""
        shared = () if model is PaperOptions else PaperOptions.model_fields
        yield "## Options of the report"
        yield "They stand under `[report]` in a study file." + (
            " [Every study](study-file.md#options-of-the-report) has some more." if shared else ""
        )
        yield from self.fields(
            model, ("report",), [k for k in model.model_fields if k not in shared]
        )

    def fields(self, model, path, keys=None):
        for key in model.model_fields if keys is None else keys:
            field = model.model_fields[key]
            text, inner = split_docstring(field.description)
            default = _NO_DEFAULT
            if not field.is_required():
                default = field.get_default(call_default_factory=True)
            hint = typing.Annotated[field.annotation, field]
            entries = [self.entry((*path, key, name), [each]) for name, each in inner.items()]
            entries = entries or self._table_keys(hint, (*path, key))
            yield self.entry((*path, key), [text, _choices(hint), *entries], hint, default)

    def _table_keys(self, hint, path):
        """The keys of a value that is a table, where the page first meets that kind of table."""
        classes = (each for each in _inside(hint) if isinstance(each, type(Settings)))
        model = next(classes, None)
        if model is None or model in self._tables_shown:
            return []
        self._tables_shown.add(model)
        return list(self.fields(model, path))

    def parts(self, registry):
        yield f"## {_title(registry)}"
        yield about(registry)
        ours = {name: each for name, each in registry.items() if is_built_in(each)}
        # A game's default player comes first, and so explains the options that others share.
        default = Mastermind.settings.model_fields["player"].default.function
        for name in sorted(ours, key=lambda name: ours[name] is not default):
            path = (registry.kind, name)
            text, meanings = split_docstring(inspect.getdoc(ours[name]))
            words = words_of(name) if registry is LANGUAGES else ""
            yield self.entry(path, [text, words, *self._options(ours[name], meanings, path)])

    def _options(self, function, meanings, path):
        hints = typing.get_type_hints(function, include_extras=True)
        for key, option in options_of(function).items():
            hint = hints.get(key, typing.Any)
            inner = self._table_keys(hint, (*path, key))
            yield self.entry(
                (*path, key), [meanings.get(key), _choices(hint), *inner], hint, option.default
            )


def about(registry):
    """The docstring under the line that makes a registry."""
    module = next(key for key, each in REGISTRIES.items() if each is registry).partition(":")[0]
    name = next(key for key, each in vars(sys.modules[module]).items() if each is registry)
    source = inspect.getsource(sys.modules[module])
    return re.search(rf'^{name} = .*\n"""((?s:.*?))"""', source, re.M)[1].strip()


def words_of(language):
    """A table of a language's primitives. Words that differ only in their names share a row."""
    nodes, rows = make_language(language).nodes, {}
    for label in dict.fromkeys(node.label for node in nodes):
        same = [node for node in nodes if node.label == label]
        types_ = {_signature(node) for node in same}
        meanings = " or ".join(dict.fromkeys(node.meaning for node in same))
        kind = types_.pop() if len(types_) == 1 else "several"
        rows.setdefault((kind, meanings), []).append(f"`{label}`")
    lines = [f"| {' '.join(words)} | {kind} | {text} |" for (kind, text), words in rows.items()]
    return "\n".join(["| word | type | meaning |", "|---|---|---|", *lines])


def _signature(node):
    *arguments, result = (
        re.sub(r"\B(?=[A-Z])", " ", each.__name__).lower() for each in (*node.args, node.ret)
    )
    return f"{', '.join(arguments)} → {result}" if arguments else result


def _inside(hint):
    """An annotation, and all that it is made of."""
    yield hint
    for each in hint.metadata if isinstance(hint, FieldInfo) else typing.get_args(hint):
        yield from _inside(each)


def _title(registry):
    return _PLURALS.get(registry.kind, f"{registry.kind.title()}s")


def _choices(hint):
    """A link to the parts that a setting chooses from."""
    titles = [_title(each) for each in _inside(hint) if isinstance(each, Registry)]
    return titles and f"Choices: [{titles[0]}](#{titles[0].lower().replace(' ', '-')})."


def type_of(hint, notes=()):
    """An annotation in words. `notes` are the constraints and validators that came with it."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        inner = [each.metadata if isinstance(each, FieldInfo) else [each] for each in arguments[1:]]
        return type_of(arguments[0], [*notes, *(note for each in inner for note in each)])
    if origin in (typing.Union, types.UnionType):
        implied = (type(None), int) if float in arguments else (type(None),)
        kinds = [type_of(each, notes) for each in arguments if each not in implied]
        return " or ".join(dict.fromkeys(kinds))
    if origin is typing.Literal:
        return " or ".join(map(toml, arguments))
    if origin in (list, tuple):
        return _list_of(type_of(arguments[0]), arguments, notes)
    if hint is Part:
        return "part"
    name = _TYPES.get(origin or hint, _TYPES_BY_NAME.get(hint.__name__, "table"))
    return name + _limits(notes)


def _list_of(item, arguments, notes):
    items = re.sub(r"^(whole number|number|part|table)", r"\1s", item)
    if len(arguments) == 2 and arguments[1] is not ...:
        return f"two {items}"
    most = "".join(f" (at most {n.max_length:,})" for n in notes if hasattr(n, "max_length"))
    return item and (f"{item}, or a list{most}" if OneOrMore in notes else f"list of {items}{most}")


def _limits(notes):
    bounds = {key: getattr(each, key) for each in notes for key in _BOUNDS if hasattr(each, key)}
    bounds = {key: n for key, n in bounds.items() if abs(n) < 2**63}  # Nobody meets a seed's.
    shown = {key: f"{int(n):,}" if n == int(n) else str(n) for key, n in bounds.items()}
    if shown.keys() == {"ge", "le"}:
        return f" from {shown['ge']} to {shown['le']}"
    limits = [f"{_BOUNDS[key]} {number}" for key, number in shown.items()]
    limits += [f"at most {n.max_length:,} characters" for n in notes if hasattr(n, "max_length")]
    return f", {' and '.join(limits)}" if limits else ""


def toml(value):
    """A value as a study file has it. A part shows only the options that it changes."""
    if isinstance(value, Part):
        usual = {key: each.default for key, each in options_of(value.function).items()}
        changed = {key: each for key, each in value.options.items() if each != usual[key]}
        return toml({"name": value.name, **changed} if changed else value.name)
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {toml(each)}' for key, each in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml, value))}]"
    return json.dumps(value)


def command_modules():
    """Every module that `python -m` can run."""
    for package in PUBLIC:
        found = []
        for path in (ROOT / package).rglob("*.py"):
            if '\nif __name__ == "__main__":' in path.read_text(encoding="utf-8"):
                name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
                found.append(name.removesuffix(".__main__"))
        yield from sorted(found)


def help_of(module, *words):
    """What `--help` prints. It runs in this process, since a new Python for each would be slow."""
    with (
        mock.patch.object(sys, "argv", [module, *words, "--help"]),
        mock.patch.dict(os.environ, COLUMNS="80"),
        contextlib.redirect_stdout(io.StringIO()) as output,
        contextlib.suppress(SystemExit),
    ):
        runpy.run_module(module, run_name="__main__")
    if "Usage:" not in output.getvalue():
        raise RuntimeError(f"python -m {module} {' '.join(words)} --help prints no help")
    return output.getvalue()
