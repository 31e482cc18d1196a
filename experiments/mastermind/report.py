"""Mastermind's sections of a report. Players and the demonstration never share one."""

from collections.abc import Iterator
from typing import get_args

import numpy as np
import pandas as pd

from experiments import plots
from experiments.mastermind import charts, published
from experiments.mastermind.setups import parameter_block, rules_of, setups_of
from experiments.report.blocks import Block, Chart, Code, Folded, Html, Section, Table, Text
from experiments.report.glossary import described
from experiments.report.settings import NOT_USED
from experiments.store.manifest import setting_marks
from experiments.store.run import Run
from experiments.wording import listed
from mastermind import FITNESSES
from mastermind.records import Ending
from mastermind.rules import Turn, as_code, score
from mastermind.text.drawing import code_html, game_html
from mastermind.text.notation import COLOR_NAMES, Alphabet, format_turn

PARAMETERS = "GA parameters"

_HOW_IT_PLAYS = (
    "Fitness is minimised. For an individual I and a past guess G, Δc and Δd are how far "
    "score(G, I) = <+c,-d> is from the score that G really got, so a code that fits every answer "
    "has the fitness 0. After each search the GA plays the best code of its last generation that "
    "it has not played before, since a repeated guess would tell it nothing."
)

_SIDE_BY_SIDE = 5
_MOST_SHOWN = 12
_MOST_COLUMNS = 14


def sections(run: Run) -> Iterator[Section]:
    """The coursework's parameters and three charts lead, so that those are figures 1 to 3."""
    players, demonstrations = setups_of(run, "guesses"), setups_of(run, "generations")
    if evolving := [name for name in players if "selection" in run.setups[name].settings]:
        yield Section(PARAMETERS, _parameters(run, evolving), leading=True)
    if players:
        yield Section("Guesses needed", list(_guesses(run, players)), leading=True)
    if len(charts.search_rows(run)):
        warnings = list(_missing_curves(run))
        yield Section("Fitness", list(_fitness(run)), leading=True, warnings=warnings)
    if charts.effort_series(run):
        caption = "Effort against the champion's mean guesses, with 95% intervals."
        yield Section(
            "Effort", [Chart("guesses-by-effort", caption, charts.guesses_by_effort(run))]
        )
    if demonstrations:
        yield Section("The demonstration", list(_demonstration(run, demonstrations)))
    yield Section("Sample games", list(_samples(run, players + demonstrations)))


def _parameters(run: Run, names: list[str]) -> list[Block]:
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
    if len(names) > _MOST_SHOWN:
        tables = [Folded(f"The parameters of {len(names):,} setups", tables)]
    return [*tables, Text(_HOW_IT_PLAYS)]


def _parameter_blocks(run: Run, names: list[str]) -> dict[str, dict[str, str]]:
    setups = list(run.setups.values())
    keys = {key for setup in setups for key in setup.own_parts}
    marks = {key: dict(zip(run.setups, setting_marks(setups, key), strict=True)) for key in keys}
    blocks = {}
    for name in names:
        setup = run.setups[name]
        block = blocks[name] = parameter_block(setup.settings, {k: marks[k][name] for k in keys})
        for fitness in setup.built_in("fitness"):
            if formula := described(FITNESSES, fitness["name"]):
                block["Fitness function"] += f": {formula}"
    return blocks


def _guesses(run: Run, names: list[str]) -> Iterator[Block]:
    games = run.finished[run.finished["setup"].isin(names)]
    unsolved = int((~games["solved"].astype(bool)).sum())
    yield Chart(
        "guesses-by-setup",
        "Parameter setup vs guesses needed, the winning one included: the average with its 95% "
        f"interval, over a dot for each game. Unsolved games "
        f"({unsolved:,} of {len(games):,}) count as the move limit.",
        charts.guesses_by_setup(run),
    )
    caption = "How many games were won at each guess."
    table = Table("games-by-guesses", caption, _distribution(games))
    yield table if len(names) <= _MOST_SHOWN else Folded("Games won at each guess", [table])
    sizes = dict.fromkeys(rules_of(run.setups[name].settings) for name in names)
    if known := {str(size): published.MEANS[size] for size in sizes if size in published.MEANS}:
        rows = [
            [size, *(f"{m:.3f}" if m else NOT_USED for m in means)] for size, means in known.items()
        ]
        frame = pd.DataFrame(rows, columns=["Size", *published.COLUMNS])
        yield Table("published", f"Published mean guesses. {published.CREDIT}", frame)


def _distribution(games: pd.DataFrame) -> pd.DataFrame:
    guesses, solved = games["guesses"].astype(int), games["solved"].astype(bool)
    last = guesses.min() + _MOST_COLUMNS - 1
    won = pd.crosstab(games["setup"], guesses.clip(upper=last).where(solved, last + 1))
    names = {last: f"{last} or more", last + 1: "Unsolved"}
    return won.rename(columns=lambda n: names.get(n, str(n))).reset_index(names="Setup")


def _missing_curves(run: Run) -> Iterator[str]:
    step, generation = charts.common_step(run), charts.common_generation(run)
    drawn = set(charts.rows_at_step(run, step)["setup"])
    if short := [
        f"“{name}” ({playing} of {games})"
        for name, (games, playing) in charts.games_at(run, step).items()
        if name not in drawn
    ]:
        yield (
            f"Too few games lasted until guess {step} for a curve of fitness by generation: "
            f"{listed(short)}. Choose another guess with --step."
        )
    if short := [f"“{name}”" for name in charts.setups_short_of(run, generation)]:
        yield (
            f"No search reached generation {generation}, so there is no curve of fitness by guess "
            f"step: {listed(short)}. Choose an earlier --generation."
        )


def _fitness(run: Run) -> Iterator[Block]:
    step, generation = charts.common_step(run), charts.common_generation(run)
    held = "A search that had stopped counts with its last generation."
    if len(charts.rows_at_step(run, step)):
        over = any(playing < games for games, playing in charts.games_at(run, step).values())
        games = "n games that were still being played" if over else "n games"
        yield Chart(
            "fitness-by-generation",
            f"Generation vs best and average fitness, in the search for guess {step}. Lower is "
            f"better. Lines are averages of each setup's {games}, with 95% bands. {held}"
            + ("" if over else " Every game lasted until this guess."),
            charts.fitness_by_generation(run, step),
        )
    else:
        yield Text(f"Too few games searched for guess {step}. Choose another with --step.")
    if generation <= charts.search_rows(run)["generation"].max():
        yield Chart(
            "fitness-by-step",
            f"Guess step vs normalised fitness, at generation {generation}: the share of the worst "
            "fitness possible after those guesses. Lines are averages of the games that are still "
            f"being played, with 95% bands, and end when too few remain. {held}",
            charts.fitness_by_step(run, generation),
        )
    else:
        yield Text(f"No search reached generation {generation}. Choose another with --generation.")


def _demonstration(run: Run, names: list[str]) -> Iterator[Block]:
    yield Text(
        "The demonstration's fitness reads the secret. It is counted in generations, and cannot be "
        "ranked with players that see only the answers. A run that does not solve its secret "
        "counts as the limit on generations."
    )
    runs = run.finished[run.finished["setup"].isin(names)]
    endings = pd.crosstab(runs["setup"], runs["ending"])
    endings = endings.reindex(columns=list(get_args(Ending)), fill_value=0)
    table = endings.rename(columns=str.capitalize).reset_index(names="Setup")
    yield Table("endings", "How the runs ended. A lone survivor stalls: it never breeds.", table)
    yield Chart(
        "generations-by-setup",
        "Setup against generations needed: the mean with its 95% interval, over the runs.",
        plots.by_setup(run, "generations", "Generations needed", names),
    )
    recorded = [name for name in names if run.setups[name].settings["record_generations"]]
    if recorded:
        yield Chart(
            "points-by-generation",
            "Generation against the best points and the population's size, in runs still going.",
            charts.demonstration_progress(run, recorded),
        )


def _samples(run: Run, names: list[str]) -> Iterator[Block]:
    yield Text(
        "Each setup's first game: the secret, and then each guess with its score. In <+c,-d>, c "
        "digits are in their exact place (black keys) and d are misplaced (white keys)."
    )
    for place, name in enumerate(names[:_MOST_SHOWN]):
        setup, row = run.setups[name], run.finished[run.finished["setup"] == name].iloc[0]
        rules, secret = rules_of(setup.settings), as_code(row["secret"])
        sees_secret = name in setups_of(run, "generations")
        named = sees_secret and rules.colors <= len(COLOR_NAMES)
        alphabet = Alphabet.of(rules, "colors" if named else "digits")
        codes = [as_code(code) for code in run.details(name, row["trial"])["guesses"][:100]]
        turns = [Turn(code, score(secret, code)) for code in codes]
        note = "<p>The best individual of each generation:</p>" if sees_secret else ""
        pegs = game_html(turns, alphabet, 0 if sees_secret else 1)
        board = f'<p>Secret: {code_html(secret, alphabet)}</p>{note}<div class="pegs">{pegs}</div>'
        lines = [alphabet.format(secret), *(format_turn(turn, alphabet) for turn in turns)]
        blocks: list[Block] = (
            [Html(board)] if sees_secret else [Code("\n".join(lines)), Html(board)]
        )
        if place:
            yield Folded(name, blocks)
        else:
            yield from (Text(f"{name}:"), *blocks)
