"""Mastermind's sections of a report. Players and the demonstration never share one."""

from collections.abc import Iterator
from typing import get_args

import pandas as pd

from experiments import plots
from experiments.mastermind import charts
from experiments.mastermind.charts import rules_of, setups_of
from experiments.mastermind.coursework import parameter_section
from experiments.report.blocks import Block, Chart, Code, Folded, Html, Section, Table, Text
from experiments.report.tables import NOT_USED
from experiments.store.run import Run
from experiments.wording import listed, span
from mastermind import Rules
from mastermind.records import Ending
from mastermind.rules import Answer, Turn, as_code
from mastermind.text.drawing import code_html, game_html
from mastermind.text.notation import COLOR_NAMES, Alphabet, format_turn, lies_told

_MOST_SHOWN = 12
_MOST_COLUMNS = 14

_PUBLISHED_COLUMNS = ("Berghman's GA", "Merelo's GA", "Best one-step rule", "Optimum")

_PUBLISHED_MEANS: dict[Rules, tuple[float | None, ...]] = {
    Rules(4, 6): (4.39, None, 4.374, 4.340),
    Rules(4, 10, repeats=False): (None, None, 5.240, 5.213),
    Rules(5, 8): (5.618, 5.555, 5.486, None),
    Rules(6, 9): (6.475, 6.373, 6.285, None),
    Rules(7, 10): (None, 7.307, 7.129, None),
    Rules(8, 12): (8.366, 8.548, None, None),
}

_PUBLISHED_CREDIT = (
    "From Berghman, Goossens and Leus (working paper KBI 0806; at 8×12 only 100 games, so about "
    "±0.1), Merelo et al. (GECCO 2013, and their result files), Koyama and Lai, "
    "github.com/mikemag/Mastermind and the mastermind-strategy project."
)


def sections(run: Run) -> Iterator[Section]:
    """The coursework's parameters and three charts lead, so that those are figures 1 to 3."""
    players, demonstrations = setups_of(run, "guesses"), setups_of(run, "generations")
    if evolving := [name for name in players if "selection" in run.setups[name].settings]:
        yield parameter_section(run, evolving)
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


def description(run: Run) -> str:
    pegs, colors = (
        span(s.settings[key] for s in run.setups.values()) for key in ("pegs", "colors")
    )
    text = (
        f"A trial is one game of Mastermind: a player must find a secret code of {pegs} pegs, each "
        f"in one of {colors} colours."
    )
    if setups_of(run, "guesses"):
        text += " After each guess it is told how many pegs are right, and its guesses are counted."
    if any("generations" in setup.settings for setup in run.setups.values()):
        text += (
            " A genetic algorithm (GA) searches by breeding a population of codes. Generation 0 is "
            "that population before any breeding, and an evaluation is one check of one code."
        )
    return text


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
    with_secret = (name for name in names if _maker_of(run, name) == "honest")
    sizes = dict.fromkeys(rules_of(run.setups[name].settings) for name in with_secret)
    if known := {str(size): _PUBLISHED_MEANS[size] for size in sizes if size in _PUBLISHED_MEANS}:
        rows = [
            [size, *(f"{m:.3f}" if m else NOT_USED for m in means)] for size, means in known.items()
        ]
        frame = pd.DataFrame(rows, columns=["Size", *_PUBLISHED_COLUMNS])
        yield Table("published", f"Published mean guesses. {_PUBLISHED_CREDIT}", frame)


def _maker_of(run: Run, name: str) -> str:
    return str(run.setups[name].settings.get("maker", {}).get("name", "honest"))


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
        blocks = _first_game(run, name)
        if place:
            yield Folded(name, blocks)
        else:
            yield from (Text(f"{name}:"), *blocks)


def _first_game(run: Run, name: str) -> list[Block]:
    rules = rules_of(run.setups[name].settings)
    row = run.finished[run.finished["setup"] == name].iloc[0]
    sees_secret, details = name in setups_of(run, "generations"), run.details(name, row["trial"])
    named = sees_secret and rules.colors <= len(COLOR_NAMES)
    alphabet = Alphabet.of(rules, "colors" if named else "digits")
    secret = as_code(row["secret"]) if row["secret"] else ()
    codes = [as_code(code) for code in details["guesses"][:100]]
    answers = details.get("answers") or [rules.score(secret, code) for code in codes]
    turns = [Turn(code, Answer(*answer)) for code, answer in zip(codes, answers, strict=False)]
    note = "The best individual of each generation:" if sees_secret else ""
    if secret and (lies := lies_told(rules, secret, turns)):
        note = lies
    pegs = game_html(turns, alphabet, 0 if sees_secret else 1, rules.feedback)
    shown = code_html(secret, alphabet) or "none was kept"
    board = Html(f'<p>Secret: {shown}</p>{note and f"<p>{note}</p>"}<div class="pegs">{pegs}</div>')
    lines = [alphabet.format(secret), *(format_turn(t, alphabet, rules.feedback) for t in turns)]
    return [board] if sees_secret else [Code("\n".join(lines).strip()), board]
