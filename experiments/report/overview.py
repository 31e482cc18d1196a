"""The opening of a report: the answer, what was run, and each setup's verdict."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from experiments.analysis.answer import Verdicts, answer
from experiments.analysis.findings import notes, verdict_sentences
from experiments.analysis.methods import methods_of
from experiments.analysis.tables import (
    EQUIVALENT,
    MISSING,
    NO_DIFFERENCE,
    NO_TRIALS,
    NOT_FINITE,
    TOO_FEW,
)
from experiments.problem import find_problem
from experiments.report.blocks import Block, Bullets, Folded, Section, Table, Terms, Text
from experiments.report.tables import NOT_USED, settings_shown, verdict_table
from experiments.store.manifest import Setup
from experiments.store.run import Run
from experiments.wording import listed, named, number, span

ANSWER, EXPERIMENT, FINDINGS = "Answer", "The experiment", "Findings"

_MOST_METHODS = 16
_MOST_GROUPS = 3
_LONGEST_CHANGE = 100

_DIFFERENCE = ("difference", "difference_low", "difference_high")
_MEANINGS = {
    NO_DIFFERENCE: "The trials cannot tell the two apart. They may still differ.",
    EQUIVALENT: "The two are shown to differ by less than the study's margin, {margin}.",
    TOO_FEW: "With so few trials, no difference could have been significant.",
    MISSING: "Some trials gave no result, and they could overturn any verdict.",
    NOT_FINITE: "Some results are infinite, so the means cannot be compared.",
    NO_TRIALS: "The setup or its baseline has no results.",
}


def answer_section(run: Run, found: Verdicts | None, warnings: Sequence[str]) -> Section:
    caution = Text(f"See also the warning{'s' * (len(warnings) > 1)} below.")
    return Section(ANSWER, [Text(answer(run, found)), *[caution] * bool(warnings)])


def experiment_section(run: Run) -> Section:
    problem = find_problem(run.game)
    trial = "A trial is one row of the table that was read." if run.table else problem.describe(run)
    blocks: list[Block] = [Text(" ".join([_design(run), trial, *_budgets(run)]))]
    if methods := _methods(run):
        blocks.append(Terms(methods))
    return Section(EXPERIMENT, blocks)


def _design(run: Run) -> str:
    setups = run.setups.values()
    trials = span(each.trials for each in setups)
    trials += " trial" if trials == "1" else " trials"
    if len(setups) == 1:
        return f"The study has one setup, with {trials}."
    text = (
        f"The study has {len(setups):,} setups, with {trials} each. A setup is one method with "
        "its settings."
    )
    groups = list(dict.fromkeys(each.group for each in setups))
    if not (baselines := [each.baseline for each in setups if each.baseline]):
        return text
    if len(groups) == 1:
        return f"{text} “{baselines[0]}” is the baseline, with which the others are compared."
    which = f", {named(groups)}" if all(groups) and len(groups) <= _MOST_GROUPS else ""
    return (
        f"{text} The setups form {len(groups):,} groups{which}. In each, one is the baseline, with "
        "which the others are compared."
    )


def _budgets(run: Run) -> Iterator[str]:
    """What the work bought, since methods spend it differently."""
    problem, methods = find_problem(run.game), methods_of(list(run.setups.values()))
    budgets, generations = set(), defaultdict[str, list[int]](list)
    for name, trials in run.finished.groupby("setup", observed=True):
        if bought := problem.bought(run.setups[str(name)], trials):
            budgets.add(bought.budget)
            generations[methods[str(name)]] += bought.generations
    alike = defaultdict(list)
    for method, counts in generations.items():
        alike[span(counts)].append(method)
    if 0 < len(alike) <= _MOST_METHODS:
        subject = f"The budget of {budgets.pop()}" if len(budgets) == 1 else "The setups' budgets"
        parts = "; ".join(f"{count} for {named(names)}" for count, names in alike.items())
        yield f"{subject} bought this many generations: {parts}."


def _methods(run: Run) -> dict[str, str]:
    """What each method is: in the study's words, or else by how it differs from its baseline."""
    methods = methods_of(list(run.setups.values()))
    written: Mapping[str, str] = run.report_options.get("methods", {})
    are_few = len(set(methods.values())) <= _MOST_METHODS
    shown = settings_shown(run) if are_few and not run.table else None
    found = {}
    for name, setup in run.setups.items():
        method = name if name in written else methods[name]
        if method in written:
            found[method] = written[method]
        elif setup.is_tuned:
            found.setdefault(method, "Its settings were tuned first, on other seeds.")
        elif shown is not None and setup.baseline and not setup.grid:  # A grid's names tell.
            changes = listed(_changes(setup, run.setups[setup.baseline], shown), most=5)
            text = f"Has {changes or 'no setting of its own'}."
            found.setdefault(method, text + " It is a control." * setup.is_control)
    return found


def _changes(setup: Setup, baseline: Setup, shown: pd.DataFrame) -> Iterator[str]:
    for key in setup.settings:
        own, other = (str(shown.loc[each.name, key]) for each in (setup, baseline))
        if setup.identity(key) == baseline.identity(key) or own in (NOT_USED, other):
            continue
        text = f"{key} = {own}" + f" in place of {other}" * (other not in (NOT_USED, "none"))
        yield text if len(text) <= _LONGEST_CHANGE else f"another value of {key}"


def findings_section(run: Run, found: Verdicts | None) -> Section:
    if not len(run.finished):
        return Section(FINDINGS, [])
    others = [Bullets(items)] if (items := notes(run, found)) else []
    if found is None or found.compared.empty:  # The answer and the results say the rest.
        return Section(FINDINGS, others)
    sentences = Folded("Each verdict in a sentence", [Bullets(verdict_sentences(run, found))])
    return Section(FINDINGS, [*_verdicts(run, found), *others, sentences])


def _verdicts(run: Run, found: Verdicts) -> Iterator[Block]:
    table, general, frame = found.table, found.general, verdict_table(found.table)
    data = table.filter(regex="^(setup|verdict|baseline|measure|trials|mean.*|difference.*)$")
    if len(general):
        second = table["setup"].map(general.set_index("setup")["verdict"]).fillna(table["verdict"])
        frame[f"By {general['measure'].iloc[0]}"] = list(second)
        data = data.assign(general_verdict=second)
    difference = "The difference is the setup's mean less its baseline's."
    caption = " ".join([measures_text(run), difference, *legend(table)])
    yield Table("verdicts", caption, frame, data)
    used = {*frame["Verdict"], *frame.iloc[:, -1]}
    margin = number(run.margin or 0)
    if meanings := {key: _MEANINGS[key].format(margin=margin) for key in _MEANINGS if key in used}:
        yield Terms(meanings)


def measures_text(run: Run) -> str:
    """Such as "The measure is guesses (lower is better)."."""
    sides = defaultdict(list)
    for measure in dict.fromkeys(setup.headline for setup in run.setups.values()):
        sides[measure.better].append(measure.label)
    parts = (f"{listed(labels, 'or', 4)} ({side} is better)" for side, labels in sides.items())
    return f"The measure is {listed(parts, 'or')}."


def legend(table: pd.DataFrame) -> Iterator[str]:
    """What a reader of `verdicts` could otherwise misread."""
    yield "Brackets hold 95% intervals."
    rows = table[table["baseline"].notna()].astype(dict.fromkeys(_DIFFERENCE, float))
    gap, low, high = (rows[each] for each in _DIFFERENCE)
    if ((low * high == 0) & (low < high)).any():
        yield "One that ends at 0 was widened to it, since the test cannot rule 0 out."
    plain = rows["mean"] - rows["baseline"].map(table.set_index("setup")["mean"])
    if ((plain - gap).abs() > (high - low) / 1000).where(low < high, False).any():
        yield "A difference uses only the trials that both setups have."
