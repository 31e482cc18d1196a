"""What the coursework's template asks for: each setup's parameters, and `report.md` to finish."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from experiments.mastermind.game import generations_within_budget
from experiments.report import markdown
from experiments.report.blocks import (
    Block,
    ExtraFile,
    Folded,
    Numbering,
    Section,
    Table,
    Text,
    all_blocks,
    numbering_of,
)
from experiments.report.glossary import described
from experiments.report.markdown import escape
from experiments.report.overview import ANSWER, EXPERIMENT
from experiments.report.repeating import REPEATING
from experiments.report.sections import PROVENANCE, SUMMARY, WARNINGS
from experiments.report.tables import NOT_USED
from experiments.store.manifest import setting_marks
from experiments.store.run import Run
from mastermind import FITNESSES

_HEADING = "CEng 713 Homework 1"

_PARAMETERS = "GA parameters"
_HOW_IT_PLAYS = (
    "Fitness is minimised. For an individual I and a past guess G, Δc and Δd are how far "
    "score(G, I) = <+c,-d> is from the score that G really got, so a code that fits every answer "
    "has the fitness 0. After each search the GA plays the best code of its last generation that "
    "it has not played before, since a repeated guess would tell it nothing."
)
_SIDE_BY_SIDE = 5
_MOST_UNFOLDED = 12


def editable_report(run: Run, sections: Sequence[Section]) -> ExtraFile:
    author, number = (escape(run.report_options.get(key, "")) for key in ("author", "id"))
    numbers = numbering_of(sections)
    parts = [
        f"# {_HEADING}",
        "**Experiment Results**",
        "Topic: Mastermind game",
        f"Name surname: {author}".rstrip(),
        f"Id: {number}".rstrip(),
        "" if run.title.startswith(_HEADING) else f"**{escape(run.title)}**",
        escape(run.question),
    ]
    others = {each.title: each for each in sections if each.title not in (PROVENANCE, REPEATING)}
    for title in (ANSWER, EXPERIMENT, WARNINGS):
        if section := others.pop(title, None):
            parts += [f"## {title}", *markdown.paragraphs(section.blocks, numbers)]
    if parameters := others.pop(_PARAMETERS, None):
        parts += ["## GA Parameters", *_parameters_as_markdown(parameters, numbers)]
    parts.append("## Results")
    for title, section in others.items():
        heading = "Summary" if title == SUMMARY else title
        parts += [f"### {heading}", *markdown.paragraphs(section.blocks, numbers)]
    return ExtraFile("report.md", "\n\n".join(filter(None, parts)), editable=True)


def _parameters_as_markdown(section: Section, numbers: Numbering) -> Iterator[str]:
    """The page's tables as the template's blocks: one for each column."""
    for block in all_blocks([section]):
        if not isinstance(block, Table):
            yield from markdown.paragraphs([block], numbers)
            continue
        yield markdown.caption(block, numbers)
        for column, name in list(enumerate(block.frame.columns))[1:]:
            yield f"### {escape(name)}"
            lines = []
            for row, (key, value) in enumerate(block.frame.iloc[:, [0, column]].to_numpy()):
                bold = "**" if (row, column) in block.marked else ""
                lines.append(f"- {key}: {bold}{escape(value)}{bold}")
            yield "\n".join(lines)


def parameter_section(run: Run, names: list[str]) -> Section:
    blocks = pd.DataFrame(_parameter_blocks(run, names))
    baselines = {name: run.setups[name].baseline or name for name in names}
    others = {name: each if each in names else names[0] for name, each in baselines.items()}
    differs = blocks != blocks[list(others.values())].set_axis(names, axis=1)
    caption = (
        "Each setup, in the terms of the coursework's template. What differs from its baseline is "
        "in bold."
    )
    tables: list[Block] = []
    for number, start in enumerate(range(0, len(names), _SIDE_BY_SIDE), 1):
        part = names[start : start + _SIDE_BY_SIDE]
        frame = blocks[part].reset_index(names="Parameter", allow_duplicates=True)
        marked = {(row, column + 1) for row, column in np.argwhere(differs[part]).tolist()}
        tables.append(Table(f"parameters-{number}", caption, frame, marked=marked))
    if len(names) > _MOST_UNFOLDED:
        tables = [Folded(f"The parameters of {len(names):,} setups", tables)]
    return Section(_PARAMETERS, [*tables, Text(_HOW_IT_PLAYS)], leading=True)


def _parameter_blocks(run: Run, names: list[str]) -> dict[str, dict[str, str]]:
    setups = list(run.setups.values())
    keys = {key for setup in setups for key in setup.own_parts}
    marks = {key: dict(zip(run.setups, setting_marks(setups, key), strict=True)) for key in keys}
    blocks = {}
    for name in names:
        setup = run.setups[name]
        block = blocks[name] = _parameter_block(setup.settings, {k: marks[k][name] for k in keys})
        for fitness in setup.built_in("fitness"):
            if formula := described(FITNESSES, fitness["name"]):
                block["Fitness function"] += f": {formula}"
                if setup.settings.get("maker", {}).get("lies"):
                    block["Fitness function"] += " The largest error is left out for each lie."
    return blocks


def _parameter_block(settings: Mapping[str, Any], marks: Mapping[str, str]) -> dict[str, str]:
    """The coursework's lines, in its order, and then what else decides a game.

    `marks` holds, by a setting's key, what tells its function from another of the same name.
    """

    def shown(*keys: str) -> str:
        known = all(key in settings for key in keys)
        texts = (_text(settings[key]) + marks.get(key, "") for key in keys)
        return " / ".join(texts) if known else NOT_USED

    def percent(key: str) -> str:
        value = settings.get(key)
        return f"{100 * value:g}%" if isinstance(value, int | float) else NOT_USED

    transfer, generations = percent("transfer"), shown("generations")
    if settings.get("transfer") and "transfer_from" in settings:
        transfer += ", the best" if settings["transfer_from"] == "best" else ", at random"
    if (bred := generations_within_budget(settings)) is not None:
        generations = f"{bred} (a budget of {settings['evaluation_budget']:,} evaluations)"
    if "stop_early" in settings:
        generations += ", or until a code fits" if settings["stop_early"] else ", always"
    return {
        "Population size": shown("population"),
        "Crossover/mutation rates": shown("crossover_rate", "mutation_rate"),
        "Type of crossover/mutation": shown("crossover", "mutation"),
        "Selection mechanism": shown("selection"),
        "% of Elitism": percent("elitism"),
        "Digits used once": "no" if settings["repeats"] else "yes",
        "Fitness function": shown("fitness"),
        "% of Population transfer to next move": transfer,
        "M/N": shown("pegs", "colors"),
        "Generations a move (T)": generations,
        "First guess": settings.get("first_guess")
        or ("random" if "transfer" in settings else "own"),
        "Player": shown("player"),
    } | _variant(settings, marks)


def _variant(settings: Mapping[str, Any], marks: Mapping[str, str]) -> dict[str, str]:
    maker = _text(settings.get("maker", "honest")) + marks.get("maker", "")
    answers = "exact pegs only" if settings.get("feedback") == "exact" else "full"
    return {"Answers": answers + f", by {maker}" * (maker != "honest")}


def _text(value: Any) -> str:
    if not isinstance(value, Mapping):
        return "by size" if value is None else f"{value:g}" if type(value) is float else str(value)
    options = ", ".join(f"{key} {_text(each)}" for key, each in value.items() if key != "name")
    return f"{value.get('name')} ({options})" if options else str(value.get("name"))
