"""A user's trial that gives what DEAP's algorithms give."""

import itertools
import operator
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from deap import algorithms, base, cma, gp, tools
from hypothesis import given
from hypothesis import strategies as st

import experiments
from evoplay import EvoplayError
from experiments.own_results import read_result
from experiments.problem import Trial


class Most(base.Fitness):
    weights = (1.0,)


class MostAndLeast(base.Fitness):
    weights = (1.0, -1.0)


class Genes(list):
    def __init__(self, genes, fitness=Most):
        super().__init__(genes)
        self.fitness = fitness()


class Tree(gp.PrimitiveTree):
    def __init__(self, nodes):
        super().__init__(nodes)
        self.fitness = Most()


def counting(score=sum):
    """A toolbox, and the score of each call of its `evaluate`."""
    toolbox, scores = base.Toolbox(), []
    toolbox.register("evaluate", lambda each: scores.append(score(each)) or (scores[-1],))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", tools.selTournament, tournsize=2)
    return toolbox, scores


def bits(size=10):
    return [Genes(random.choices([0, 1], k=30)) for _ in range(size)]


def maximum():
    stats = tools.Statistics(operator.attrgetter("fitness.values"))
    stats.register("max", np.max)
    return stats


def logbook(*rows):
    log = tools.Logbook()
    for row in rows:
        log.record(**row)
    return log


def run(study, out, report=False):
    return experiments.run_study(study, out, jobs=1, report=report, progress=False)


def read(result):
    return read_result(result, Trial(0, 1))


def column(result, name):
    return [row.get(name) for row in result.generations]


def simple(toolbox, **options):
    return algorithms.eaSimple(bits(), toolbox, 0.5, 0.2, 6, **options)


def plus(toolbox, **options):
    return algorithms.eaMuPlusLambda(bits(), toolbox, 10, 20, 0.5, 0.2, 6, **options)


def comma(toolbox, **options):
    return algorithms.eaMuCommaLambda(bits(), toolbox, 10, 20, 0.5, 0.2, 6, **options)


def generate_update(toolbox, **options):
    strategy = cma.Strategy([0.0] * 3, 1.0)
    toolbox.register("generate", strategy.generate, Genes)
    toolbox.register("update", strategy.update)
    return algorithms.eaGenerateUpdate(toolbox, 7, **options)


def harm(toolbox, **options):
    pset = gp.PrimitiveSet("sum", 1)
    pset.addPrimitive(operator.add, 2)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutNodeReplacement, pset=pset)
    trees = [Tree(gp.genGrow(pset, 1, 3)) for _ in range(10)]
    return gp.harm(trees, toolbox, 0.5, 0.2, 6, 0.05, 10, 0.25, 0.9, 20, **options)


@pytest.mark.parametrize("algorithm", [simple, plus, comma, generate_update, harm])
def test_each_of_deaps_algorithms_gives_its_cost_and_its_best(algorithm):
    random.seed(1)
    np.random.seed(1)
    toolbox, scores = counting(len if algorithm is harm else sum)
    stats, fame, so_far = maximum(), tools.HallOfFame(1), []
    stats.register("calls", lambda _: so_far.append(len(scores)))
    population, log = algorithm(toolbox, stats=stats, halloffame=fame, verbose=True)
    result = read((population, log, fame, stats))
    assert column(result, "generation") == list(range(7))
    assert column(result, "evaluations") == so_far
    assert (result.row["evaluations"], result.row["best_fitness"]) == (len(scores), max(scores))
    assert read([log, population]).row["best_fitness"] == read(log).row["max"]


def onemax(seed, size: int = 10):
    toolbox, scores = counting()
    population, log = algorithms.eaSimple(bits(size), toolbox, 0.5, 0.2, 5, verbose=False)
    return population, log, {"calls": len(scores)}


def test_ten_times_the_evaluations_gets_the_warning_about_budgets():
    measure = {"column": "best_fitness", "better": "higher"}
    setups = {"small": {}, "same": {"size": 11}, "large": {"size": 100}}
    study = {"trial": onemax, "trials": 4, "measure": measure, "setups": setups}
    done = run(study, "out")
    assert list(done.trials.evaluations) == list(done.trials.calls)
    (warning,) = [each for each in done.warnings() if "very different budgets" in each]
    assert "“large” used" in warning and "“same”" not in warning


def test_chapters_and_vectors_are_columns_of_numbers():
    population = [Genes([0] * size, MostAndLeast) for size in (2, 3, 4)]
    population[0].fitness.values, population[1].fitness.values = (1, 5), (2, 7)
    fitness = tools.Statistics(operator.attrgetter("fitness.values"))
    shape = tools.MultiStatistics(size=tools.Statistics(len), one=tools.Statistics(lambda _: [1]))
    stats = tools.MultiStatistics(fitness=fitness, shape=shape)
    stats.register("max", np.max, axis=0)
    log = logbook({"gen": np.int64(1), "evals": np.int32(2), **stats.compile(population[:2])})
    assert read((population, log, stats)).row == {
        **{"gen": 1, "generation": 1, "evals": 2, "evaluations": 2},
        **{"fitness_max": [2, 7], "fitness_max_0": 2, "fitness_max_1": 7},
        **{"shape_size_max": 3, "shape_one_max": [1], "shape_one_max_0": 1},
        **{"best_fitness_0": 2, "best_fitness_1": 5},
    }


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=9), st.booleans())
def test_a_chapter_that_skips_rows_stays_with_its_own(steps, is_loaded):
    log, gen = tools.Logbook(), 0
    for place, (step, has_chapter) in enumerate(steps):
        gen += step
        log.record(gen=gen, place=place, **({"size": {"max": place}} if has_chapter else {}))
    result = read(pickle.loads(pickle.dumps(log)) if is_loaded else log)
    assert column(result, "size_max") == [n if has else None for n, (_, has) in enumerate(steps)]


def test_missing_keys_and_own_totals_are_followed():
    result = read(logbook({"gen": 0}, {"gen": 1, "nevals": 4}, {"gen": 2}, {"test": 0.5}))
    assert column(result, "generation") == [0, 1, 2, 2]
    assert column(result, "evaluations") == [None, 4, 4, 4]
    own = logbook(*({"gen": 10 * n, "nevals": 1, "evaluations": 50 * n} for n in range(3)))
    assert column(read(own), "evaluations") == [0, 50, 100]
    assert read(logbook({"evals": 2}, {"evals": 3})).row["evaluations"] == 5
    assert "evaluations" not in read([{"evals": 2}, {"evals": 3}]).row  # Which is not DEAP's.


def test_generations_go_on_counting_after_a_restart():
    result = read(logbook(*({"gen": n % 2, "nevals": 1, "Max": -n} for n in range(6))))
    assert column(result, "generation") == [0, 1, 2, 3, 4, 5]
    assert (result.row["Max"], result.row["evaluations"]) == (-1, 6)


def islands_with_gaps(seed):
    log = tools.Logbook()
    for gen, deme in itertools.product((0, 5), (0, 1)):
        log.record(gen=gen, nevals=3, best=deme, max=deme)
    return log


def test_an_unclear_result_is_refused_and_an_unknown_cost_is_a_warning():
    def measured(column):
        study = {"trial": islands_with_gaps, "measure": {"column": column, "better": "higher"}}
        return experiments.run_study(study, "out", trials=1, jobs=1, report=False)

    with pytest.raises(EvoplayError, match="several values of 'best' for one `gen`"):
        measured("best")
    assert "The cost of “default” is unknown" in " ".join(measured("max").warnings())


def test_islands_add_up_and_all_count_in_the_result():
    islands, log = [bits(2), bits(2)], tools.Logbook()
    for each, value in zip(islands[0] + islands[1], (float("nan"), 9, 1, 3), strict=True):
        each.fitness.values = (value,)
    for gen in (0, 1):
        log.record(gen=gen, deme=0, evals=2, min=0, avg=4.5, fit={"max": [9]})
        log.record(gen=gen, deme=1, evals=3, min=1, avg=2, fit={"max": [3]})
    result = read((islands, log))
    assert column(result, "generation") == [0, 0, 1, 1]
    names = ("evaluations", "min", "avg", "fit_max_0", "best_fitness")
    assert [result.row[each] for each in names] == [10, 0, 3.25, 9, 9]


def test_counts_that_do_not_add_up_give_no_cost():
    popped = logbook(*({"gen": n, "nevals": 5, "size": {"max": n}} for n in range(4)))
    popped.pop(), popped.pop()
    assert column(read(popped), "size_max") == [2, 3]
    assert "evaluations" not in read(popped).row
    growing = logbook(*({"gen": n, "evals": 5 * n} for n in range(12)))
    assert read(growing).row["evaluations"] == 330


def test_a_generator_may_yield_a_logbooks_rows_or_return_it():
    def generator(yields, returns):
        log = tools.Logbook()
        for gen in (1, 2):
            record = {"size": {"max": gen}}
            log.record(gen=gen, nevals=5, **record)
            yield from {"row": [log[-1]], "all": [{**log[-1], **record}], "": []}[yields]
        return (log, {"test": 3}) if returns else None

    last = {"generation": 2, "gen": 2, "nevals": 5, "evaluations": 10, "size_max": 2}
    assert read(generator("all", False)).row == last
    for yields in ("row", ""):
        result = read(generator(yields, True))
        assert (result.row, column(result, "evaluations")) == (last | {"test": 3}, [5, 10])


@pytest.mark.parametrize(
    ("result", "told"),
    [
        ((bits(), maximum(), tools.HallOfFame(1)), "no Logbook.*return pop, log"),
        (bits(), "no Logbook"),
        (bits()[0], "no Logbook"),
        (tools.HallOfFame(1), "no Logbook"),
        ((bits(), logbook()), "Logbook is empty"),
        ([logbook({"gen": 0})] * 2, "2 logbooks; record all rows in one"),
        (iter([logbook({"gen": 0})]), r"yield logbook\[-1\]"),
        ({"log": logbook({"gen": 0})}, "'log' holds a Logbook"),
        (logbook({"a": 1}, {"size": {"max": 1}}), "record `gen` in each row"),
    ],
)
def test_other_results_get_the_way_out(result, told):
    with pytest.raises(EvoplayError, match=told):
        read(result)


def logged(seed):
    stats = maximum()
    stats.register("min", np.min, axis=0)
    return simple(counting()[0], stats=stats, verbose=False)[1]


def test_a_logbook_keeps_the_columns_that_the_first_release_stored():
    """A replay compares just these, so such trials are not stale."""
    log = logged(0)
    for number, (row, now) in enumerate(zip(log, read(log).generations, strict=True)):
        stored = {"generation": number, **row, "min": list(row["min"])}
        assert {key: now[key] for key in stored} == stored


def test_the_report_draws_the_statistics_and_not_the_counters():
    measure = {"column": "min_0", "better": "higher"}
    run({"trial": logged, "trials": 3, "measure": measure}, "out", report=True)
    curves = {each.stem for each in Path("out/figures").glob("progress-*")}
    assert curves == {"progress-min_0", "progress-max", "progress-evaluations"}
