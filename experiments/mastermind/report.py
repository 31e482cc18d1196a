"""Mastermind's sections of a report. Players and the demonstration never share one."""

from collections.abc import Iterator
from typing import get_args

import pandas as pd

from experiments import plots
from experiments.mastermind import charts, published
from experiments.mastermind.setups import NOT_USED, parameter_block, rules_of, setups_of
from experiments.report.blocks import Block, Chart, Folded, Html, Section, Table, Text
from experiments.store.run import Run
from mastermind.records import Ending
from mastermind.rules import Turn, as_code, score
from mastermind.text.drawing import code_html, game_html
from mastermind.text.notation import COLOR_NAMES, Alphabet

PARAMETERS, SAMPLES = "GA parameters", "Sample games"

_SIDE_BY_SIDE = 5
_MOST_SHOWN = 12
_MOST_COLUMNS = 14


def sections(run: Run) -> Iterator[Section]:
    players, demonstrations = setups_of(run, "guesses"), setups_of(run, "generations")
    if evolving := [name for name in players if "selection" in run.setups[name].settings]:
        yield Section(PARAMETERS, _parameters(run, evolving))
    if players:
        yield Section("Guesses needed", list(_guesses(run, players)))
    if len(charts.search_rows(run)):
        yield Section("Fitness", list(_fitness(run)))
    if demonstrations:
        yield Section("The demonstration", list(_demonstration(run, demonstrations)))
    yield Section(SAMPLES, list(_samples(run, players + demonstrations)))


def _parameters(run: Run, names: list[str]) -> list[Block]:
    blocks = pd.DataFrame({name: parameter_block(run.setups[name].settings) for name in names})
    caption = "Each setup, in the terms of the coursework's template."
    if len(names) > _MOST_SHOWN:
        table = Table("parameters", caption, blocks.T.reset_index(names="Setup"))
        return [Folded(f"The parameters of {len(names):,} setups", [table])]
    return [
        Table(
            f"parameters-{start // _SIDE_BY_SIDE + 1}",
            caption,
            blocks.iloc[:, start : start + _SIDE_BY_SIDE].reset_index(
                names="Parameter", allow_duplicates=True
            ),
        )
        for start in range(0, len(names), _SIDE_BY_SIDE)
    ]


def _guesses(run: Run, names: list[str]) -> Iterator[Block]:
    games = run.finished[run.finished["setup"].isin(names)]
    unsolved = int((~games["solved"].astype(bool)).sum())
    yield Chart(
        "guesses-by-setup",
        "Setup against guesses needed, the winning one included: the mean with its 95% interval, "
        f"over the games. Unsolved games ({unsolved:,} of {len(games):,}) count as the move limit.",
        charts.guesses_by_setup(run),
    )
    if charts.effort_series(run):
        caption = "Effort against the champion's mean guesses, with 95% intervals."
        yield Chart("guesses-by-effort", caption, charts.guesses_by_effort(run))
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


def _fitness(run: Run) -> Iterator[Block]:
    step, generation = charts.common_step(run), charts.common_generation(run)
    if (charts.search_rows(run)["step"] == step).any():
        yield Chart(
            "fitness-by-generation",
            f"Generation against best and mean fitness, in the search for guess {step}. Lower is "
            "better. Lines are means over the n trials that searched there, with 95% bands. A "
            "setup whose games were all shorter is left out.",
            charts.fitness_by_generation(run, step),
        )
    else:
        yield Text(f"No trial searched for guess {step}. Choose another with --step.")
    yield Chart(
        "fitness-by-step",
        f"Guess step against normalised fitness, at generation {generation}: the share of the "
        "worst fitness possible for that history, with 95% bands. A search that had stopped counts "
        "with its last generation. Only the slower games reach the later steps, and a curve ends "
        "where too few of them are left.",
        charts.fitness_by_step(run, generation),
    )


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
        "Each setup's first trial. A black key is an exact peg, and a white one a misplaced."
    )
    for place, name in enumerate(names[:_MOST_SHOWN]):
        setup, row = run.setups[name], run.finished[run.finished["setup"] == name].iloc[0]
        rules, secret = rules_of(setup.settings), as_code(row["secret"])
        sees_secret = setup.headline.column == "generations"
        named = sees_secret and rules.colors <= len(COLOR_NAMES)
        alphabet = Alphabet.of(rules, "colors" if named else "digits")
        codes = [as_code(code) for code in run.details(name, row["trial"])["guesses"][:100]]
        turns = [Turn(code, score(secret, code)) for code in codes]
        note = "<p>The best individual of each generation:</p>" if sees_secret else ""
        secret_line = f"<p>Secret: {code_html(secret, alphabet)}</p>"
        board = Html(secret_line + note + game_html(turns, alphabet, 0 if sees_secret else 1))
        if place:
            yield Folded(name, [board])
        else:
            yield from (Text(f"{name}:"), board)
