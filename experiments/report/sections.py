"""The sections that every report has, whatever its problem."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from experiments import plots
from experiments.analysis.answer import verdicts_of
from experiments.analysis.findings import method_text
from experiments.analysis.general import second_opinion
from experiments.analysis.importance import grids_of
from experiments.analysis.ranks import groups_are_the_sample
from experiments.analysis.samples import measure_of
from experiments.plots import theme
from experiments.plots.canvas import NARROW
from experiments.problem import find_problem
from experiments.report.blocks import Block, Bullets, Chart, Code, Folded, Section, Table, Text
from experiments.report.glossary import with_terms_explained
from experiments.report.overview import answer_section, experiment_section, findings_section
from experiments.report.ranking import group_means, method_pairs, ranking
from experiments.report.repeating import REPEATING, STUDY, how_to_repeat, study_and_code
from experiments.report.tables import comparison_table, settings_tables, summary_tables
from experiments.report.tuning import importance, tuning
from experiments.results import Measure
from experiments.store.manifest import TABLE_FILE
from experiments.store.plain import slug_of
from experiments.store.run import Run
from experiments.store.table_file import StoredTable
from experiments.store.tables import failures_in
from experiments.wording import as_label, capitalized, counted, number

WARNINGS, SUMMARY, PROVENANCE = "Warnings", "Results", "How this was run"

_MOST_CURVES = 8
_PANELS_DOWN, _MOST_PARTS = 3, 4
_MOST_ERRORS = 10
_MOST_GRIDS = 8
_MOST_SETUPS_TESTED = 2_000


def all_sections(run: Run, notes: Sequence[str] = ()) -> list[Section]:
    """`notes` say how the report differs from the one that its folder alone would give."""
    own = list(find_problem(run.game).sections(run)) if len(run.finished) else []
    warnings = run.warnings() + [each for section in own for each in section.warnings]
    over_groups, found = groups_are_the_sample(run), verdicts_of(run)
    sections = [
        experiment_section(run),
        Section(WARNINGS, [Bullets(warnings)] if warnings else []),
        findings_section(run, found),
        Section("Failed trials", list(_failures(run))),
    ]
    if not len(run.finished):
        sections.append(Section("Tuning", list(tuning(run))))
    else:
        leading = [each for each in own if each.leading]
        sections += [
            *(_over_groups(run, leading) if over_groups else _within_groups(run, leading)),
            Section("General strength", list(_general(run, over_groups))),
            Section("Tuning", list(tuning(run))),
            Section("Which settings matter", list(importance(run))),
            Section("Grids", list(_grids(run))),
            Section("Progress", list(_progress(run))),
            *(each for each in own if not each.leading),
            Section("Other measures", list(_other_measures(run, over_groups))),
        ]
    origin = _table_origin(run.table) if run.table else _provenance(run)
    sections.append(Section(PROVENANCE, [*map(Text, notes), *origin]))
    sections.append(Section(STUDY, [] if run.table else list(study_and_code(run))))
    sections.append(Section(REPEATING, [] if run.table else list(how_to_repeat(run))))
    explained = [section for section in with_terms_explained(sections) if section.blocks]
    return [answer_section(run, found, warnings), *explained]


def _within_groups(run: Run, leading: list[Section]) -> list[Section]:
    return [
        *leading,
        Section(SUMMARY, list(_results(run))),
        Section("Against the baseline", list(_comparisons(run, with_chart=True))),
        Section("Ranks", list(ranking(run))),
    ]


def _over_groups(run: Run, leading: list[Section]) -> list[Section]:
    results: list[Block] = [group_means(run)]
    if len(run.setups) > _MOST_SETUPS_TESTED:
        results.append(Text("In Python, run.summary() and run.compare() cover each group."))
    elif any(setup.trials > 1 for setup in run.setups.values()):
        note = Text("The findings rest on the ranks, and not on these tests within single groups.")
        within = [*_results(run), note, *_comparisons(run, with_chart=False)]
        results.append(Folded("Intervals and tests within each group", within))
    return [
        Section("Ranks", list(ranking(run))),
        Section("Pairs of methods", list(method_pairs(run))),
        *leading,
        Section(SUMMARY, results),
    ]


def general_charts(run: Run) -> Iterator[Section]:
    """For a problem without charts of its own."""
    if groups_are_the_sample(run):  # They could show only the first few groups.
        return
    caption = "Each setup's mean with its 95% interval, over a dot for each trial."
    yield Section("Every trial", [Chart("by-setup", caption, plots.by_setup(run))], leading=True)
    yield Section("Reaching a target", list(_targets(run)))


def _results(run: Run) -> Iterator[Block]:
    for place, (frame, data) in enumerate(summary_tables(run, run.summary())):
        measure = run.setups[data["setup"].iloc[0]].headline
        caption = (
            f"Each setup's {measure.label} ({measure.better} is better), with 95% intervals in "
            "brackets."
        )
        if data[["cost", "trial_seconds"]].notna().any(axis=None):
            caption += " Costs and seconds are means for one trial."
        if "Generation 0 winner" in frame:
            caption += " Generation 0's winner is chosen and tested as the final one is."
        if data["median_low"].isna().any():
            caption += " A mean's interval needs 2 trials, and a median's 6."
        if (data["median_low"] == data["median_high"]).any():
            caption += " An interval that is a single value is shown as that value."
        yield Table(f"summary-{place + 1}" if place else "summary", caption, frame, data)
    if any(setup.exhaustive for setup in run.setups.values()):
        yield Text(
            "Where a setup played every case, the mean of a player that draws no random numbers "
            "is exact. The intervals and tests still treat the cases as a sample."
        )


def _comparisons(run: Run, *, with_chart: bool) -> Iterator[Block]:
    table = run.compare()
    if table.empty:
        return
    yield Text(method_text(run, table))
    caption = (
        "Each setup against its baseline, with 95% intervals. The difference is the setup's mean "
        "less the baseline's. The chance of doing better is that of one trial, a tie counting half."
    )
    frame = comparison_table(table)
    if "Trials needed" in frame:
        caption += " The trials needed give an 80% chance of detecting the difference seen."
    yield Table("comparisons", caption, frame, table)
    caption = "Mean differences from the baseline, with intervals. A filled mark is significant."
    caption += " The shaded band is the margin." * bool(run.margin)
    if with_chart:
        yield Chart("effects", caption, plots.effects(run))


def _targets(run: Run) -> Iterator[Block]:
    """We know no target for the problem, so each baseline's median serves as one."""
    if not _has_generations(run):
        return
    medians = run.summary().set_index("setup")["median"]
    baselines = [s for s in run.setups.values() if s.baseline is None and s.headline.progress]
    for place, baseline in enumerate(baselines[:_MOST_CURVES], 1):
        target, measure = medians[baseline.name], baseline.headline
        if np.isfinite(target) and measure.progress in run.generations:
            names = [name for name, s in run.setups.items() if baseline.name in (name, s.baseline)]
            caption = (
                f"The share of trials whose {measure.label} had reached {number(target)}, the "
                f"median result of “{baseline.name}”, with 95% bands."
            )
            yield Chart(f"reached-{place}", caption, plots.reached(run, target, setups=names))


def _has_generations(run: Run) -> bool:
    return "generation" in run.generations and run.generations["generation"].nunique() > 1


def _grids(run: Run) -> Iterator[Block]:
    grids = {key: each for key, each in grids_of(run).items() if len(each) > 1}
    for place, (family, members) in enumerate(list(grids.items())[:_MOST_GRIDS], 1):
        caption = (
            f"The mean over the grid{f' of “{family}”' if family else ''}. Brighter is better."
        )
        if len(members[0].grid) > 2:
            caption += " Each panel averages over the settings that it does not show."
        caption += " Colours span only the range found: the tests say which differences are real."
        yield Chart(f"grid-{place}", caption, plots.grid_heatmap(run, family))


def _progress(run: Run) -> Iterator[Block]:
    columns = find_problem(run.game).progress_columns(run)
    if not columns or not _has_generations(run):
        return
    rows = run.generations
    numeric = set(rows.select_dtypes(["number", "bool"])) - {"trial", "generation"}
    repeated = rows.duplicated(["setup", "trial", "generation"]).any()
    for column in [each for each in dict.fromkeys(columns) if each in numeric][:_MOST_CURVES]:
        caption = f"{as_label(column)} by generation: means over trials, with 95% bands."
        if repeated:
            caption += " A trial's several rows for one generation count by their mean."
        for place, names in enumerate(_setups_by_figure(run), 1):
            if (part := rows[rows["setup"].isin(names)])[column].notna().any():
                name = f"progress-{slug_of(column)}" + (f"--{place}" if place > 1 else "")
                yield Chart(name, caption, plots.curves(run, part, y=column))


def _setups_by_figure(run: Run) -> list[list[str]]:
    """Each group has a panel, and a paper's page holds three panels down."""
    groups = list(dict.fromkeys(setup.group for setup in run.setups.values()))
    size = _PANELS_DOWN * (1 if theme.inches(None) < NARROW else 2)
    parts = [groups[start : start + size] for start in range(0, len(groups), size)][:_MOST_PARTS]
    parts[-1] = groups[(len(parts) - 1) * size :]  # The last figure says what it leaves out.
    return [[name for name, setup in run.setups.items() if setup.group in part] for part in parts]


def _general(run: Run, over_groups: bool) -> Iterator[Block]:
    if measure := second_opinion(run):
        if not over_groups:
            caption = f"Each trial's {measure.label}, with the mean and its 95% interval."
            yield Chart("general", caption, plots.by_setup(run, measure.column))
        yield from _by_measure(run, measure, over_groups)


def _other_measures(run: Run, over_groups: bool) -> Iterator[Block]:
    shown = {setup.headline.column for setup in run.setups.values()}
    others = {
        each.column: each
        for setup in run.setups.values()
        for each in setup.scoring.measures
        if each.column in run.finished and each.column not in shown and not each.is_general
    }
    if others:
        yield Text(
            "The findings do not rest on these measures. Each table of comparisons here is "
            "corrected within itself only, so take what it shows as a lead to test again."
        )
    for column, measure in others.items():
        labels = (each.label for s in run.setups.values() if (each := measure_of(s, column)))
        if len(set(labels)) > 1:  # Such as each setup's score against its own judge.
            measure = dataclasses.replace(measure, label=column.replace("_", " "))
        if blocks := _by_measure(run, measure, over_groups):
            yield Folded(capitalized(measure.label), blocks)


def _by_measure(run: Run, measure: Measure, over_groups: bool) -> list[Block]:
    """The tables of a measure that is not the headline."""
    column, name = measure.column, slug_of(measure.column)
    if over_groups and (ranked := list(ranking(run, column))):
        return [*ranked, group_means(run, column)]
    summary, compared = run.summary(column), run.compare(column)
    blocks: list[Block] = []
    for place, (frame, data) in enumerate(summary_tables(run, summary[summary["mean"].notna()]), 1):
        caption, suffix = f"Each setup's {data['measure'].iloc[0]}.", f"--{place}" * (place > 1)
        blocks.append(Table(f"summary-{name}{suffix}", caption, frame, data))
    if len(compared):
        caption = f"Against the baseline, by {measure.label} ({measure.better} is better)."
        blocks.append(Table(f"comparisons-{name}", caption, comparison_table(compared), compared))
    return blocks


def _failures(run: Run) -> Iterator[Block]:
    failed = run.trials[["setup", "trial"]].assign(error=failures_in(run.trials)).dropna()
    if failed.empty:
        return
    kinds = failed.groupby(["setup", "error"], observed=True)["trial"].agg(["size", "min"])
    table = kinds.reset_index().set_axis(["Setup", "Error", "Trials", "First trial"], axis=1)
    yield Table("failures", "Trials that raised an error. They are in no statistic.", table)
    for _, row in table.drop_duplicates("Setup").head(_MOST_ERRORS).iterrows():
        if trace := run.details(row["Setup"], row["First trial"]).get("traceback"):
            yield Folded(f"Trial {row['First trial']} of “{row['Setup']}”", [Code(trace)])


def _table_origin(table: StoredTable) -> Iterator[Block]:
    yield Text(
        f"These results were read from {table.source or 'a DataFrame'}. evoplay did not run the "
        f"trials, and does not know how they were made. The folder keeps them in {TABLE_FILE}, so "
        "in the folder this command writes the report again:"
    )
    yield Code("python -m experiments.report .")


def _provenance(run: Run) -> Iterator[Block]:
    yield Text(f"The seed is {run.seed}.")
    made_by = run.trial_versions.drop(columns=["setup", "trial"], errors="ignore").to_dict(
        "records"
    )
    for versions, count in Counter(
        ", ".join(f"{k} {v}" for k, v in each.items()) for each in made_by
    ).items():
        yield Text(f"{counted(count, 'trial')} ran with {versions}.")
    if unseeded := [
        name for name, each in run.setups.items() if each.headline.column in each.unrepeatable
    ]:
        yield Text(f"Setups whose trials do not follow their seeds: {', '.join(unseeded)}.")
    if own := [name for name, setup in run.setups.items() if setup.own_code]:
        yield Text(f"Setups that ran the author's own code: {len(own):,} of {len(run.setups):,}.")
    yield Folded("Every setting", list(settings_tables(run)))
