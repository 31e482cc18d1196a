"""CPU time beside the last release's, which it unpacks from this repository's history.

`python -m benchmarks.othello_release [WORDS]` measures only the jobs whose names hold the words.
"""

import os
import subprocess
import sys
import tempfile

import numpy as np

from benchmarks.releases import RELEASE, ROOT, ask, unpacked, worker
from benchmarks.timing import print_table, ratios, spread

# A job's code, and its rounds. Short jobs in turn share the machine's changes of speed.
JOBS = {
    "the standard run": ("run(seed)", 101),
    "a trial of each of the default study's twelve setups": ("trial(seed)", 11),
    "20,000 games of a 15-node tree": ("othello_gp.match(TREE, 'random', 20_000, seed=seed)", 101),
    "a run with a plain crossover": ("run(seed, crossover=gp.cxOnePoint)", 21),
    "a run with a plain mutation": ("run(seed, mutation=gp.mutUniform, mutation_rate=0.2)", 21),
    "a run with a plain selection": ("run(seed, selection=plain_selection)", 21),
    "a run with a plain fitness": ("run(seed, fitness=plain_fitness)", 21),
    "a short run with a plain terminal": ("run(seed, terminals=plain_terminal, generations=3)", 21),
    "a run with a compiled terminal": ("run(seed, terminals=compiled_terminal)", 21),
    "DEAP's eaSimple on our toolbox": ("ea_simple(seed)", 21),
    "Mastermind: 5 games of the GA": ("solve(seed, 5)", 101),
    "Mastermind: a game with a plain mutation": ("solve(seed, 1, mutation=plain_mutation)", 31),
    "Mastermind: 3 games with a compiled one": ("solve(seed, 3, mutation=compiled_mutation)", 101),
}
SETUPS = 12

# Reads a seed and a job, and answers with the job's seconds.
WORKER = """
import functools, pathlib, random, sys, time, tomllib
import numba
from deap import algorithms, gp, tools
import experiments, mastermind, othello_gp
from experiments.problem import Trial, find_problem

TREE = "+ - * 10 black_corners * 10 white_corners - - black_edges white_edges - black white"
problem = find_problem("othello")
study = tomllib.loads(next(pathlib.Path("experiments").rglob("methods.toml")).read_text())
setups = [problem.read_settings(study["defaults"] | s, None) for s in study["setups"].values()]

def run(seed, **settings):
    for record in othello_gp.evolve(othello_gp.make_toolbox(**settings), seed):
        record.figures()

def ea_simple(seed):
    toolbox = othello_gp.make_toolbox()
    random.seed(seed)
    algorithms.eaSimple(toolbox.population(n=500), toolbox, 0.9, 0, 15, verbose=False)

def trial(seed):
    problem.run_trial(setups[seed % len(setups)], Trial(1, seed // len(setups)))

def solve(seed, games, **settings):
    toolbox, draw = mastermind.make_toolbox(**settings), random.Random(seed)
    rules = toolbox.history.rules
    for game in range(games):
        secret = rules.code_at(draw.randrange(rules.size))
        mastermind.solve(functools.partial(mastermind.score, secret), toolbox=toolbox, seed=seed)

def plain_selection(trees, k):
    return tools.selTournament(trees, k, tournsize=7)

def plain_fitness(trees, arena):
    return arena.play(trees).opponent_discs.sum(axis=1)

def plain_terminal(own, opponent):
    return own % 7

compiled_terminal = numba.njit(plain_terminal)

def plain_mutation(code, colors):
    code[random.randrange(len(code))] = random.randrange(colors)
    return (code,)

compiled_mutation = numba.njit(plain_mutation)
jobs = [JOBS]
for line in sys.stdin:
    job, seed = map(int, line.split())
    start = time.process_time()
    jobs[job](seed)
    print(time.process_time() - start, flush=True)
""".replace("JOBS", ", ".join(f"lambda seed: {code}" for code, _ in JOBS.values()))


def measured(release, ours, job, code, rounds):
    """The first round compiles, and is left out."""
    parts = SETUPS if code.startswith("trial") else 1
    tasks = [f"{job} {seed}" for seed in range(parts * (rounds + 1))]
    seconds = np.array([(*ask(release, task), *ask(ours, task)) for task in tasks])
    before, now = seconds.reshape(-1, parts, 2).sum(axis=1)[1:].T.tolist()
    return (
        str(rounds),
        spread(before, ".3f"),
        spread(now, ".3f"),
        spread(ratios(before, now), ".2f"),
    )


def first_compilation(folder):
    """A trial of each setup of the default study, with an empty cache less with a full one."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"PYTHONPATH": str(folder), "EVOPLAY_CACHE_DIR": scratch}
        study = [sys.executable, "-m", "experiments.othello_compare", "--trials=1", "--jobs=1"]
        seconds = []
        for out in "cold", "warm":
            start, command = sum(os.times()[2:4]), [*study, f"--out={scratch}/{out}"]
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
            seconds.append(sum(os.times()[2:4]) - start)
    return seconds[0] - seconds[1]


def main(*words):
    wanted = [(job, name) for job, name in enumerate(JOBS) if all(each in name for each in words)]
    with unpacked() as folder, worker(WORKER, folder) as release, worker(WORKER, ROOT) as ours:
        rows = [(name, *measured(release, ours, job, *JOBS[name])) for job, name in wanted]
        if all(each in "the first compilation" for each in words):
            before, now = first_compilation(folder), first_compilation(ROOT)
            rows.append(
                ("the first compilation", "1", f"{before:.1f}", f"{now:.1f}", f"{before / now:.2f}")
            )
    title = "Seconds of CPU: median (range)"
    print_table(title, ["", "rounds", RELEASE, "now", "times as fast"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
