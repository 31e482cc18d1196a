"""From a table's rows to a run's setups, groups and pairs."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, Field

from evoplay.errors import ConfigError, EvoplayError, UnknownNameError, quoted, unknown_name
from evoplay.files import user_path
from evoplay.settings import OneOrMore, Settings, as_list
from experiments.results import MeasureChoice, Scoring, with_measures
from experiments.store.plain import digest, slug_of
from experiments.store.run import Run
from experiments.store.table_file import StoredTable, TableSetup
from experiments.table.cells import Cells, file_cells, frame_cells
from experiments.wording import printable

MAX_SETUPS = 50_000

_OUR_COLUMNS = ("setup", "trial", "trial_error")
_SUMMARY = re.compile(r"(grand |sub)?totals?|overall|(mean|average|avg\.?)( ranks?)?", re.I)
_SUMMARY_IF_LAST = re.compile(r"sum|median|ranks?|wins", re.I)  # Benchmarks have such names too.
_WIDE = (
    "If each method has a column of its own, give all of those as `setup`: setup=['A', 'B'], or "
    "--setup A --setup B. The measure's column is then only a name for their numbers"
)


# A DataFrame's columns may be named by numbers.
_Names = Annotated[
    list[str],
    BeforeValidator(lambda given: [] if given is None else list(map(str, as_list(given)))),
]


class _Layout(Settings):
    setup: _Names = Field(min_length=1)
    measure: Annotated[list[MeasureChoice], OneOrMore] = Field(min_length=1)
    group_by: _Names
    paired_by: _Names

    @property
    def is_wide(self) -> bool:
        return len(self.setup) > 1

    @property
    def columns(self) -> list[str]:
        """Those that the table must have."""
        measured = [] if self.is_wide else [each.column for each in self.measure]
        return [*self.setup, *measured, *self.group_by, *self.paired_by]


def load_table(
    table: str | os.PathLike[str] | pd.DataFrame,
    *,
    setup: str | Sequence[str],
    measure: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    group_by: str | Sequence[str] | None = None,
    paired_by: str | Sequence[str] | None = None,
    baseline: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Run:
    """Results from any tool, with the statistics, figures and report of a study. Writes nothing.

    A file is read as the help of `python -m experiments.table` says. Titles above the header and
    blank lines are skipped. Numbers may have a decimal comma, or all be in percent. With
    `group_by`, `0.91 ± 0.02` counts as one value, 0.91. A table may have 50,000 setups, where a
    setup is one method in one group.

    Name the data sets in `group_by`, even if each method has only one value for each. A method that
    lacks a data set is left out of the ranks. Paired tests leave out a row without a partner. The
    order of the rows never makes a pair.

    Your other columns are in `run.trials` too. One named `setup`, `trial` or `trial_error` gets the
    ending `_in_table`. One named `evaluations` is the cost, so unequal budgets get a warning.

    The report's folder keeps the rows in `table.json`, so `load_run` opens it without your file. It
    holds no study, so it cannot be run or merged.

    Args:
        table: A CSV file or a DataFrame, with a row for each trial.
        setup: The column that names each row's method. For a wide table, the list of the methods'
            columns.
        measure: As in a study, such as `{"column": "error", "better": "lower"}`, or a list of
            those. For a wide table, `column` is only a name for its numbers.
        group_by: The column, or columns, that name the data set. Methods are compared within each
            group, and ranked over all.
        paired_by: The column, or columns, whose equal values make pairs of rows, such as a fold.
            Without it, rows are unpaired.
        baseline: The method that the others are compared with. By default, the table's first.
        out: The folder that `write_report` is to use. By default, a new one under `runs`.

    Returns:
        Its tables and analyses.

    Example:
        >>> import experiments, pandas
        >>> rows = pandas.DataFrame({"method": ["a", "a", "b", "b"], "error": [1, 2, 4, 5]})
        >>> measure = {"column": "error", "better": "lower"}
        >>> experiments.load_table(rows, setup="method", measure=measure).summary()["mean"].tolist()
        [1.5, 4.5]
    """
    if isinstance(setup, pd.Index):
        setup = list(setup)
    given = {"setup": setup, "measure": measure, "group_by": group_by, "paired_by": paired_by}
    layout = _Layout.read(given)
    cells, source = _cells(table, layout), ""
    if not isinstance(table, pd.DataFrame):
        source = printable((file := user_path(table)).name)
        if out is not None and file.resolve().is_relative_to(user_path(out).resolve() / "tables"):
            raise EvoplayError(f"a report in {out} could replace {table}; choose another folder")
    stored = _stored(cells, source, layout, baseline)
    if out is None:  # With a hash, so that no two tables share a folder by chance.
        name = f"{Path(stored.source).stem.lower() or 'table'}-{digest(stored.model_dump())[:6]}"
        out = Path("runs", slug_of(name))
    return Run(out, stored)


def _cells(table: object, layout: _Layout) -> Cells:
    try:
        if isinstance(table, pd.DataFrame):
            cells = frame_cells(table, layout.columns)
        elif isinstance(table, str | os.PathLike):
            cells = file_cells(table, layout.columns)
        else:
            raise EvoplayError(f"a table is a CSV file or a DataFrame, not {quoted(table)}")
    except UnknownNameError as error:
        if layout.is_wide:
            raise
        raise UnknownNameError(f"{error}\n{_WIDE}") from None
    if not cells.places:
        raise EvoplayError("the table has no rows below its header")
    for column, uses in Counter(map(cells.find, layout.columns)).items():
        if uses > 1:
            roles = "`setup`, `measure`, `group_by` and `paired_by`"
            raise EvoplayError(f"the column {quoted(column)} is named twice among {roles}")
    return cells


def _stored(cells: Cells, source: str, layout: _Layout, baseline: str | None) -> StoredTable:
    for each in layout.measure:
        if each.column in (*_OUR_COLUMNS, "seed"):
            raise ConfigError(f"cannot be named {each.column!r}; rename the column", ("measure",))
    measures = with_measures(Scoring((), ""), layout.measure).measures
    group_by, paired_by = (
        list(map(cells.find, each)) for each in (layout.group_by, layout.paired_by)
    )
    keys = {column: cells.names(column) for column in (*group_by, *paired_by)}
    for column, names in keys.items():
        _refuse_other_rows(cells, column, names)
    rows, methods, results = _wide(cells, layout) if layout.is_wide else _long(cells, layout)
    groups, pairs = ([_key_of(keys, each, row) for row in rows] for each in (group_by, paired_by))
    setups = _setups(methods, groups, baseline)
    names = [setups[each].name for each in zip(methods, groups, strict=True)]
    if paired_by:
        trials = _pair_numbers(names, pairs, [cells.places[row] for row in rows])
        _check_partners(list(setups.values()), names, trials)
    else:
        trials = pd.Series(names).groupby(names).cumcount().tolist()
    columns: dict[str, list[Any]] = {"setup": names, "trial": trials, **results}
    used = set(map(cells.find, layout.columns)) - keys.keys()
    for column in (each for each in cells.columns if each not in used):
        values = keys[column] if column in group_by else cells.values(column)
        columns[_free_name(column, columns)] = [values[row] for row in rows]
    if names != methods:
        columns[_free_name("method" if layout.is_wide else layout.setup[0], columns)] = methods
    places = {each.name: place for place, each in enumerate(setups.values())}
    order = sorted(range(len(rows)), key=lambda row: (places[names[row]], trials[row]))
    return StoredTable(
        source=source,
        measures=measures,
        paired_by=paired_by,
        setups=list(setups.values()),
        columns={name: [values[row] for row in order] for name, values in columns.items()},
    )


_Trials = tuple[list[int], list[str], dict[str, list[Any]]]
"""For each trial: its row of the table, its method, and its value of each measure."""


def _long(cells: Cells, layout: _Layout) -> _Trials:
    methods = cells.names(column := cells.find(layout.setup[0]))
    results = {each.column: _results(cells, each.column, layout) for each in layout.measure}
    counts = Counter(methods)  # A method with many rows may well be named "mean".
    _refuse_other_rows(cells, column, [name if counts[name] == 1 else "" for name in methods])
    return list(range(len(methods))), methods, results


def _wide(cells: Cells, layout: _Layout) -> _Trials:
    if len(layout.measure) > 1:
        raise ConfigError("a table with a column for each method has only one", ("measure",))
    rows = range(len(cells.places))
    if (first := next(iter(cells.columns))) not in map(cells.find, layout.setup):  # Labels.
        _refuse_other_rows(cells, first, [str(cell or "") for cell in cells.columns[first]])
    methods = [cells.find(name) for name in layout.setup for _ in rows]
    values = [value for name in layout.setup for value in _results(cells, name, layout)]
    return list(rows) * len(layout.setup), methods, {layout.measure[0].column: values}


def _results(cells: Cells, column: str, layout: _Layout) -> list[Any]:
    values = cells.numbers(cells.find(column), means=bool(layout.group_by))
    if all(value is None for value in values):
        raise EvoplayError(f"the column {quoted(column)} holds no numbers")
    return values


def _refuse_other_rows(cells: Cells, column: str, names: Sequence[str]) -> None:
    """A published table often ends with averages or a remark, which must not count as results."""
    for row, name in enumerate(names):
        word = name.strip("*:")
        if _SUMMARY.fullmatch(word) or (row == len(names) - 1 and _SUMMARY_IF_LAST.fullmatch(word)):
            problem = "seems to sum up the other rows; remove the row, or rename it if it does not"
            raise cells.error(row, column, problem)
        others = (each[row] for key, each in cells.columns.items() if key != column)
        if name and all(cell in ("", None) for cell in others):
            raise cells.error(row, column, "is alone in its row; remove the row if it is a remark")


def _key_of(keys: Mapping[str, list[str]], columns: Sequence[str], row: int) -> str:
    return ", ".join(f"{column}={keys[column][row]}" for column in columns)


def _setups(
    methods: list[str], groups: list[str], baseline: str | None
) -> dict[tuple[str, str], TableSetup]:
    """By method and group. A group without the baseline takes its first method."""
    found = dict.fromkeys(zip(methods, groups, strict=True))
    if len(found) > MAX_SETUPS:
        limit = f"the limit is {MAX_SETUPS:,}"
        raise EvoplayError(f"the table has {len(found):,} setups, or methods in groups: {limit}")
    places = {method: place for place, method in enumerate(dict.fromkeys(methods))}
    if baseline is not None:
        if str(baseline) not in places:
            raise unknown_name("baseline", baseline, places)
        places[str(baseline)] = -1
    members = defaultdict(list)
    for method, group in found:
        members[group].append(method)
    # If no name recurs in another group, these are names of setups, as in our own trials.csv.
    recur = len(places) < len(found)
    setups = {}
    for group, own in members.items():
        names = {
            each: f"{each}, {group}" if recur else each
            for each in sorted(own, key=places.__getitem__)
        }
        first = next(iter(names.values()))
        for method, name in names.items():
            setups[method, group] = TableSetup(
                name=name,
                method=method if recur else "",
                group=group,
                baseline=None if name == first else first,
            )
    return setups


def _pair_numbers(names: list[str], pairs: list[str], places: list[str]) -> list[int]:
    """Trials of one number form a pair. The numbers do not depend on the order of the rows."""
    seen: dict[tuple[str, str], str] = {}
    for name, pair, place in zip(names, pairs, places, strict=True):
        if (first := seen.setdefault((name, pair), place)) != place:
            raise EvoplayError(
                f"{first} and {place} both hold {quoted(name)} with {quoted(pair)}, so its pair is "
                "not clear. Remove one, or add what tells them apart to `paired_by` or `group_by`"
            )
    ordered = sorted(set(pairs), key=lambda pair: (len(pair), pair))  # 9 comes before 10.
    numbers = {pair: number for number, pair in enumerate(ordered)}
    return [numbers[pair] for pair in pairs]


def _check_partners(setups: list[TableSetup], names: list[str], trials: list[int]) -> None:
    numbers = defaultdict(set)
    for name, trial in zip(names, trials, strict=True):
        numbers[name].add(trial)
    for setup in setups:
        if setup.baseline and numbers[setup.name].isdisjoint(numbers[setup.baseline]):
            both = f"{quoted(setup.name)} and {quoted(setup.baseline)}"
            problem = f"{both} have no value in common; leave it out if their rows are unpaired"
            raise ConfigError(problem, ("paired_by",))


def _free_name(column: str, taken: Mapping[str, Any]) -> str:
    while column in taken or column in _OUR_COLUMNS:
        column += "_in_table"
    return column
