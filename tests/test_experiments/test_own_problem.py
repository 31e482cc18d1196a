"""Studies of a user's own `trial` function, and the user's own columns in the two games."""

import functools
import random
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from pydantic import Field

import experiments
import mastermind
import othello_gp
from evoplay import EvoplayError
from tests.test_experiments.helpers import trial_files, write

ONES = {"column": "ones", "better": "higher"}


def climb(seed, *, flips: Annotated[int, Field(ge=0)] = 1, generations: int = 8):
    bits = np.random.randint(0, 2, 60)
    for generation in range(generations + 1):
        yield {"generation": generation, "ones": bits.sum()}
        bits[random.sample(range(60), flips)] = 1


def study(out="out", **keys):
    options = {key: keys.pop(key) for key in ("jobs", "report", "overrides") if key in keys}
    keys = keys if "game" in keys else {"trial": climb, "measure": ONES} | keys
    quick = {"jobs": 1, "report": False, "progress": False}
    return experiments.run_study({"trials": 3} | keys, out, **quick | options)


def test_a_trial_function_is_compared_and_reported():
    run = study(trials=10, setups={"idle": {"flips": 0}, "busy": {"flips": 3}}, report=True)
    assert list(run.compare().verdict) == ["better"]
    last = run.generations.groupby(["setup", "trial"], observed=True).ones.last()
    assert list(last) == list(run.trials.ones)
    start = run.generations.query("generation == 0").pivot(index="trial", columns="setup").ones
    assert list(start.idle) == list(start.busy)
    assert "busy" in Path("out/report.html").read_text(encoding="utf-8")


def test_plain_code_repeats_a_trial_from_its_row():
    for row in study(grid={"flips": [1, 2]}).trials.itertuples():
        random.seed(row.seed)
        np.random.seed(row.seed)
        assert list(climb(row.seed, flips=row.flips))[-1]["ones"] == row.ones


def test_a_study_file_names_its_function_and_resumes(command):
    code = "import random\ndef roll(seed, N=6): return {'eyes': random.randint(1, N)}"
    write(Path("dice.py"), code)
    text = 'trial = "dice:roll"\nmeasure = { column = "eyes", better = "higher" }\ngrid.N = [6, 20]'
    file = write(Path("dice.toml"), text)
    assert "40 would run" in command(file, "--dry-run", game=None)[1]
    experiments.run_study(file, trials=2, jobs=1, report=False)
    status, output, notices = command(file, "--jobs", 1, "--trials", 3, game=None)
    assert (status, "already holds 4 of 6" in notices) == (0, True)
    assert "\nWarning: " in output
    run = experiments.load_run("runs/dice")
    assert (list(run.trials.N), len(run.generations)) == ([6] * 3 + [20] * 3, 0)
    write(Path("dice.py"), code.replace("(1,", "(0,"))
    assert "your own code" in command(file, game=None)[2]


PLAIN_DEAP = """
    import functools, operator, random
    from deap import algorithms, base, creator, gp, tools

    creator.create("Sought", base.Fitness, weights=(-1.0,))
    creator.create("Sum", gp.PrimitiveTree, fitness=creator.Sought)
    pset = gp.PrimitiveSet("sum", 1)
    pset.addPrimitive(operator.add, 2)
    pset.addEphemeralConstant("digit", functools.partial(random.randint, 0, 9))
    toolbox = base.Toolbox()
    toolbox.register("expr", gp.genFull, pset=pset, min_=1, max_=2)
    toolbox.register("tree", tools.initIterate, creator.Sum, toolbox.expr)
    toolbox.register("evaluate", lambda tree: (abs(gp.compile(tree, pset)(1) - 50),))
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutEphemeral, mode="one")
    toolbox.decorate("mate", gp.staticLimit(operator.attrgetter("height"), 5))

    def trial(seed):
        creator.create("Inner", list)
        trees = [toolbox.tree() for _ in range(9)] + [creator.Sum(toolbox.expr())]
        assert len(set(map(type, trees))) == 1 and creator.Inner() == []
        trees, _ = algorithms.eaSimple(trees, toolbox, 0.5, 0.5, 3, verbose=False)
        best = tools.selBest(trees, 1)[0]
        return {"ones": best.fitness.values[0], "tree": str(best)}
"""


@pytest.mark.filterwarnings("ignore:A class named")
def test_plain_deap_runs_in_workers_and_its_classes_count_as_code():
    write(Path("plain.py"), PLAIN_DEAP)
    here = study(trial="plain:trial")
    assert list(here.trials.error.dropna()) == []
    assert here.trials.tree.is_unique
    far = study("far", trial="plain:trial", jobs=2)
    assert list(far.trials.tree) == list(here.trials.tree)
    write(Path("plain.py"), PLAIN_DEAP + "    # Loaded anew.")
    study(trial="plain:trial")
    for edit in [("(-1.0,)", "(1.0,)"), ("0, 9", "0, 8"), ("), 5)", "), 6)")]:
        write(Path("plain.py"), PLAIN_DEAP.replace(*edit))
        with pytest.raises(EvoplayError, match="your own code"):
            study(trial="plain:trial")


def test_setups_may_have_functions_and_data_of_their_own():
    def mean(*, seed, data, pick=np.mean, **others):
        return {"ones": pick(data["x"]) + others.get("name", 0), "seed": seed}

    data = pd.DataFrame({"x": range(1000)})
    own = {"trial": functools.partial(mean, data=data), "name": 1, "pick": "numpy:max"}
    assert list(study(setups={"climb": {}, "own": own}).trials.ones[3:]) == [1000] * 3
    data.loc[500, "x"] = 0  # Where its text does not show it.
    with pytest.raises(EvoplayError, match="earlier version of 'own'"):
        study(setups={"climb": {}, "own": own})


def test_rows_are_copied_and_numbered_and_a_return_value_joins_the_last():
    def reuse(seed):
        row = {"best": [0]}
        for row["ones"] in (4, 5):
            row["best"][0] += 1
            yield row
        return {"test": 0.5}

    run = study(trial=reuse, trials=1)
    rows = run.generations
    assert [(*each[3:-2], *each.best, each.ones) for each in rows.itertuples()] == [
        (0, 1, 4),
        (1, 2, 5),
    ]
    assert (run.trials.ones[0], run.trials.test[0]) == (5, 0.5)


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"defaults": {"flip": 2}}, "unknown setting 'flip'; did you mean 'flips'"),
        ({"grid": {"flips": [1, -1]}}, r"grid\.flips: should be greater than or equal to 0"),
        ({"defaults": {"seed": 1}}, "the study's `seed` decides"),
        ({"trial": lambda seed, size: {}}, "size: is missing"),
        ({"trial": lambda: {}}, "should take a seed"),
        ({"trial": lambda seed, trials=1: {}}, "that key is taken"),
        ({"trial": "climb"}, "module:function"),
        ({"trial": 30}, "did you mean 'trials'"),
        ({"trial": climb, "game": "othello"}, "one of the two"),
        ({"measure": []}, "measure: is missing"),
        ({"measure": "ones"}, "needs better"),
        ({"measure": {"column": "trial", "better": "lower"}}, "yours is trial_result"),
        ({"trials": "all"}, "give a number"),
        ({"defaults": {"metrics": [len, len]}}, "already a column 'len'"),
    ],
)
def test_a_mistake_is_refused_before_any_trial(keys, told):
    with pytest.raises(EvoplayError, match=told):
        study(**keys)
    assert not Path("out").exists()


def test_a_mistyped_measure_costs_one_trial_which_is_kept():
    with pytest.raises(EvoplayError, match="unknown column 'one'; did you mean 'ones'"):
        study(measure=ONES | {"column": "one"})
    (first,) = trial_files("out")
    written = first.stat().st_mtime_ns
    assert len(study().finished) == 3
    assert first.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("result", "told"),
    [
        (17, "should yield dicts or return one"),
        ([], "yielded no row"),
        ([(1, 2)], "a row should be a dict"),
        ({"ones": object}, "'ones' holds a type"),
    ],
)
def test_a_result_that_fits_no_table_is_a_recorded_failure(result, told):
    assert told in study(trial=lambda seed: result, trials=1).trials.error[0]


def test_results_may_have_the_names_of_the_runners_columns():
    def fit(seed, *, degree: int = 1):
        if degree == 0:
            raise ValueError("no degree")
        yield {"error": 1 / degree, "trial": "mine", "setup": 1, "seed": 7, "time": 2, "seconds": 3}

    measure = {"column": "error", "better": "lower"}
    run = study(trial=fit, measure=measure, grid={"degree": [1, 2, 0]}, report=True)
    assert list(run.finished.error) == list(run.generations.error) == [1] * 3 + [0.5] * 3
    assert list(run.trials.trial_error.dropna()) == ["ValueError: no degree"] * 3
    assert list(run.summary()["mean"][:2]) == [1, 0.5]
    mine = run.finished.loc[0, ["trial_result", "setup_result", "seed_result", "time", "seconds"]]
    assert list(mine) == ["mine", 1, 7, 2, 3]
    assert "3 of 9 trials failed" in " ".join(run.warnings())
    assert "no degree" in Path("out/tables/failures.csv").read_text(encoding="utf-8")


def test_settings_that_vary_are_columns_beside_results_of_the_same_name():
    grid = {"selection.size": [2, 3], "generations": [1, 2]}
    tiny = {"pegs": 3, "colors": 3, "population": 6}
    trials = study(game="mastermind", trials=1, defaults=tiny, grid=grid).trials
    assert list(trials["selection.size"]) == [2, 2, 3, 3]
    assert list(trials.generations) == [1, 2, 1, 2]
    assert trials.selection[0].startswith("tournament(size=2")
    assert "pegs" not in trials
    clash = study("clash", trial=lambda seed, ones=0: {"ones": ones + 1}, grid={"ones": [1, 2]})
    assert list(clash.trials.ones - clash.trials.ones_setting) == [1] * 6


def height(record):
    random.random()  # Which must not change the run.
    return record.best.height


def distinct(record):
    random.random()
    return len(np.unique(record.population.codes, axis=0))


OTHELLO = {"population": 8, "generations": 2, "games": 2}
QUICK_TESTS = {"validation_games": 2, "test_games": 2, "progress_games": 0}


def test_an_othello_metric_is_a_column_and_may_be_the_measure():
    defaults = OTHELLO | QUICK_TESTS | {"metrics": [height], "test_opponents": "random"}
    measure = {"column": "height", "better": "lower"}
    run = study(game="othello", trials=2, defaults=defaults, measure=measure)
    records = othello_gp.evolve(othello_gp.make_toolbox(**OTHELLO), int(run.trials.seed[1]))
    heights = [record.best.height for record in records]
    assert list(run.generations.query("trial == 1").height) == heights
    assert run.trials.height[1] == heights[-1]
    assert run.summary()["mean"][0] == run.trials.height.mean()
    other = study(
        game="othello", trials=2, defaults=defaults, measure=measure | {"column": "variety"}
    )
    assert list(other.trials.variety) == list(other.trials.final_variety)


def test_a_mastermind_metric_is_a_column_and_changes_no_game():
    size = {"pegs": 4, "colors": 6, "population": 10}
    setups = {"plain": {}, "measured": {"metrics": [distinct]}}
    setups["shown"] = {"player": "demonstration", "metrics": distinct}
    run = study(game="mastermind", trials=1, defaults=size, setups=setups)
    assert run.details("plain", 0) == run.details("measured", 0)
    answer = functools.partial(mastermind.score, run.trials.secret[0])
    records = mastermind.watch(answer, mastermind.make_toolbox(**size), seed=run.trials.seed[0])
    expected = [distinct(each) for each in records if hasattr(each, "population")]
    assert list(run.generations.query("setup == 'measured'").distinct) == expected
    assert run.generations.query("setup == 'shown'").distinct.min() >= 1


def test_a_metric_cannot_replace_a_column_of_the_generations():
    def early(row):
        return 0

    def trial(seed):
        yield from ({"ones": 1, "early": 5}, {"ones": 2})

    errors = study(trial=trial, defaults={"metrics": [early]}).trials.error
    assert errors.notna().all() and "already a column 'early'" in errors[0]


def test_a_dry_run_finds_a_wrong_metric_or_measure(command):
    write(Path("own.py"), "def guesses(record): return 1\ndef text(record): return 'a'")
    write(Path("study.toml"), "defaults = { pegs = 4, colors = 6 }")
    for change, told in [
        ("metrics=own:guesses", "already a column 'guesses'"),
        ("metrics=own:text", "should return a number"),
        ('measure={column="evaluation", better="lower"}', "did you mean 'evaluations'"),
    ]:
        assert told in command("--dry-run", "--set", change, game="mastermind")[2]
