"""Reads what a user's `trial` function gives: dicts, or the results of DEAP's algorithms."""

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np
from deap import tools

from evoplay.errors import OperatorError, quoted
from experiments.own_code.metrics import RUNNERS_COLUMNS
from experiments.problem import Trial
from experiments.results import TrialResult

MAX_ROWS = 1_000_000

Row = dict[str, Any]

_PLAIN = (type(None), bool, int, float, str)
_LONGEST_VECTOR = 20  # A longer list is a genome or a population, and stays one column.
_COMBINED: dict[str, Any] = {"min": min, "minimum": min, "max": max, "maximum": max}
COUNTERS = ("gen", "nevals", "evals")
"""A logbook's columns that give `generation` and `evaluations`."""


def read_result(result: Any, trial: Trial) -> TrialResult:
    """Runs a generator to its end."""
    if isinstance(result, Mapping):
        row = _checked_row(result, trial.seed)
        return TrialResult(row | trial.metrics.of(row, trial.seed))
    if _is_deaps(result):
        return _read_deaps(result, trial)
    yielded = Rows(result, trial)
    row, rows = yielded.read()
    if _is_deaps(yielded.returned):
        logged = _read_deaps(yielded.returned, trial)
        ending = _dicts_in(yielded.returned, trial.seed)
        return TrialResult({**logged.row, **row, **ending}, rows or logged.generations)
    row |= _checked_row({} if yielded.returned is None else yielded.returned, trial.seed)
    if not row:
        raise OperatorError("the trial yielded no row")
    return TrialResult(row, rows)


class Rows:
    """A trial's checked rows, with their generation, their cost so far and the metrics."""

    def __init__(self, given: Any, trial: Trial) -> None:
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise OperatorError(
                f"a trial should yield dicts or return one, or a Logbook, not {quoted(given)}"
            )
        self.returned: Any = None
        """What a generator returned at its end."""
        self._given, self._trial = given, trial
        self._is_logbook = isinstance(given, tools.Logbook)
        self._generation: float | None = None
        self._offset: float = 0
        self._total: float | None = None
        self._has_own_total = False

    def __iter__(self) -> Iterator[Row]:
        given = iter(_records(self._given) if self._is_logbook else self._given)
        for number in itertools.count():
            try:
                row = _checked_row(next(given), self._trial.seed)
            except StopIteration as end:
                self.returned = end.value
                return
            if number == MAX_ROWS:
                raise OperatorError(f"a trial may yield at most {MAX_ROWS:,} rows")
            self._is_logbook |= "gen" in row or "nevals" in row  # As in `yield logbook[-1]`.
            row = {"generation": number} | (self._from_logbook(row) if self._is_logbook else row)
            self._trial.on_generation(number, 0)
            yield row | self._trial.metrics.of(dict(row), self._trial.seed, number)

    def read(self) -> tuple[Row, list[Row]]:
        """The trial's row, and its generations."""
        rows = list(self)
        if self._has_gaps(rows):  # The report warns that the cost is unknown.
            for row in rows:
                row.pop("evaluations", None)
        if not rows or not _is_number(rows[-1].get("gen")):
            return dict(rows[-1]) if rows else {}, rows
        last = [each for each in rows if each["generation"] == self._generation]
        pairs = itertools.pairwise(each for each in rows if _is_number(each.get("gen")))
        ends = [before for before, after in pairs if after["gen"] < before["gen"]]
        return _combined([*ends, *(last or rows[-1:])], averages=not ends), rows

    def _from_logbook(self, row: Row) -> Row:
        if _is_number(gen := row.get("gen")):
            if self._generation is not None and gen + self._offset < self._generation:
                self._offset = self._generation + 1 - gen  # A restart, or a second phase.
            self._generation = gen + self._offset
        if _is_number(row.get("evaluations")):
            self._total, self._has_own_total = row["evaluations"], True
        elif _is_number(count := row.get("nevals", row.get("evals"))):
            self._total = (self._total or 0) + count
        derived = {"generation": self._generation, "evaluations": self._total}
        known = {key: each for key, each in derived.items() if each is not None}
        return _with_elements(row | {key: known[key] for key in known if row.get(key) is None})

    def _has_gaps(self, rows: list[Row]) -> bool:
        """Whether the counts cannot add up to the cost, since generations were not recorded."""
        logged = sorted({0, *(each["gen"] for each in rows if _is_number(each.get("gen")))})
        is_summed = self._total is not None and not self._has_own_total
        return is_summed and any(other - one > 1 for one, other in itertools.pairwise(logged))


def _is_deaps(result: Any) -> bool:
    """A logbook, or a tuple or list with any of DEAP's objects. An individual is often a list."""
    kinds = (tools.Logbook, tools.HallOfFame, tools.Statistics, tools.MultiStatistics)
    parts = _parts(result)
    return any(isinstance(each, kinds) for each in parts) or any(True for _ in _fitnesses(parts))


def _parts(result: Any) -> Sequence[Any]:
    is_several = isinstance(result, tuple | list) and not isinstance(result, tools.Logbook)
    return result if is_several and not hasattr(result, "fitness") else [result]


def _read_deaps(result: Any, trial: Trial) -> TrialResult:
    """Such as `(population, logbook, hall_of_fame)`, in any order."""
    logbooks = [each for each in _parts(result) if isinstance(each, tools.Logbook)]
    if not logbooks:
        raise OperatorError(
            "the trial's result has no Logbook, which holds the statistics and the evaluations. "
            "Write `pop, log = algorithms.eaSimple(...)` and `return pop, log`, or return a dict. "
            "To join two logbooks, use `log.extend(other)`, since + gives a plain list"
        )
    if len(logbooks) > 1:
        raise OperatorError(f"the trial returned {len(logbooks)} logbooks; record all rows in one")
    row, rows = Rows(logbooks[0], trial).read()
    if not rows:
        raise OperatorError("the trial's Logbook is empty; record a row, and do not pop it")
    best = _best_fitness(_parts(result))
    best = {key: best[key] for key in best if not any(key in each for each in rows)}
    return TrialResult(row | best | _dicts_in(result, trial.seed), rows)


def _dicts_in(result: Any, seed: int) -> Row:
    dicts = (each for each in _parts(result) if isinstance(each, Mapping))
    rows = (_checked_row(e, seed) for e in dicts if not isinstance(e, tools.MultiStatistics))
    return {key: value for row in rows for key, value in row.items()}


def _fitnesses(part: Any) -> Iterator[Any]:
    """Of an individual, a population, a hall of fame, or a list of islands."""
    if hasattr(getattr(part, "fitness", None), "wvalues"):
        yield part.fitness
    elif isinstance(part, list | tuple | tools.HallOfFame):
        for each in part:
            yield from _fitnesses(each)


def _best_fitness(parts: Sequence[Any]) -> Row:
    """Each objective's best value, by the sign of its weight."""
    valid = [each for each in _fitnesses(parts) if each.valid]
    best = []
    for place, values in enumerate(zip(*(each.values for each in valid), strict=False)):
        pick = max if valid[0].weights[place] > 0 else min
        best.append(pick((float(x) for x in values if not math.isnan(x)), default=math.nan))
    if len(best) == 1:
        return {"best_fitness": best[0]}
    return {f"best_fitness_{place}": each for place, each in enumerate(best)}


def _records(logbook: tools.Logbook) -> list[Any]:
    """Its rows as they were recorded, with a dict for each chapter."""
    records = [dict(each) if isinstance(each, Mapping) else each for each in logbook]
    for name, chapter in logbook.chapters.items():
        for place, entry in _entries_by_row(logbook, name, _records(chapter)):
            own = {key: value for key, value in entry.items() if key not in logbook[place]}
            records[place].setdefault(name, own)
    return records


def _entries_by_row(rows: list[Row], name: str, entries: list[Row]) -> Iterator[tuple[int, Row]]:
    """A chapter may skip rows, and `pop` leaves it whole. Each entry repeats its row's values."""
    if len(entries) == len(rows):
        yield from enumerate(entries)
        return
    by_gen: dict[Any, deque[Row]] = defaultdict(deque)
    for entry in entries:
        by_gen[entry.get("gen", entry.get("generation"))].append(entry)
    if None in by_gen:
        raise OperatorError(
            f"the logbook has {len(rows):,} rows and its chapter {name!r} has {len(entries):,}; "
            "record `gen` in each row, so that they can be matched"
        )
    for place, row in enumerate(rows):
        waiting = by_gen[row.get("gen", row.get("generation"))]
        if waiting and all(repr(waiting[0].get(key, row[key])) == repr(row[key]) for key in row):
            yield place, waiting.popleft()


def _with_elements(row: Row) -> Row:
    """A vector `min` also gives `min_0`, `min_1` and so on."""
    elements = {
        f"{key}_{place}": each
        for key, value in row.items()
        if isinstance(value, list) and len(value) <= _LONGEST_VECTOR and all(map(_is_number, value))
        for place, each in enumerate(value)
    }
    return row | {key: each for key, each in elements.items() if key not in row}


def _combined(rows: list[Row], *, averages: bool) -> Row:
    """The last rows of islands or restarts. A statistic that cannot be combined is left out."""
    row = {key: value for each in rows for key, value in each.items()}
    rules = _COMBINED | (dict.fromkeys(["avg", "average", "mean"], _mean) if averages else {})
    for key in row.keys() - {"generation", "evaluations", *COUNTERS}:
        values = [each[key] for each in rows if key in each]
        if len(values) > 1 and all(map(_is_number, values)) and len(set(values)) > 1:
            del row[key]
            for word in rules.keys() & key.lower().split("_"):
                row[key] = rules[word](values)
    return row


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)


def _is_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _checked_row(row: Any, seed: int) -> Row:
    """A copy, since the function may go on changing what it gave."""
    if isinstance(row, tools.Logbook):
        raise OperatorError("a row should be a dict: yield logbook[-1], or return the logbook")
    if not isinstance(row, Mapping) or not all(isinstance(key, str) for key in row):
        raise OperatorError(f"a row should be a dict with a name for each value, not {quoted(row)}")
    cells = _cells(row)
    if cells.get("seed") == seed:
        del cells["seed"]
    return {f"{key}_result" if key in RUNNERS_COLUMNS else key: cells[key] for key in cells}


def _cells(row: Mapping[str, Any], prefix: str = "") -> Row:
    """A dict inside a row, such as the chapter `size`, gives columns such as `size_max`."""
    cells: Row = {}
    for key, value in row.items():
        column = f"{prefix}{key}"
        if isinstance(value, Mapping):
            cells |= {k: v for k, v in _cells(value, f"{column}_").items() if k not in cells}
        else:
            cells[column] = _cell(column, value)
    return cells


def _cell(column: str, value: Any) -> Any:
    if isinstance(value, tools.Logbook):
        raise OperatorError(
            f"the column {column!r} holds a Logbook; write `return logbook, {{...}}`"
        )
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_cell(column, each) for each in value]
    if not isinstance(value, _PLAIN):
        raise OperatorError(
            f"the column {column!r} holds a {type(value).__name__}; give a number, a list of "
            "numbers, or text such as str(individual)"
        )
    return value
