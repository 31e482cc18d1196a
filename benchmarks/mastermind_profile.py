"""Where a generation of the Mastermind GA spends its time, and whether scoring is vectorised."""

import re
import time
import timeit

import numba

import mastermind
from benchmarks.mastermind_ga import POPULATION, one_move, six_turns
from benchmarks.timing import print_table
from evoplay.rng import new_state
from mastermind.evolution.mutation import draw_rows
from mastermind.evolution.population import draw_codes
from mastermind.evolution.toolbox import evolve
from mastermind.kernels import scoring, search


def microseconds(work, number=2000):
    work()
    return min(timeit.repeat(work, timer=time.process_time, number=number, repeat=9)) / number * 1e6


def shares():
    toolbox, state = mastermind.make_toolbox(), new_state(1)
    history = mastermind.History(toolbox.setup.rules, six_turns())
    population = next(evolve(toolbox, draw_codes(history.rules, POPULATION, state), history, state))
    pairs, mutants = draw_rows(195, 2, 0.7, state), draw_rows(196, 1, 0.9, state)
    parts = {
        "evaluate": microseconds(lambda: toolbox.evaluate_population(population)),
        "select": microseconds(lambda: toolbox.operator("select").select(population, 200, state)),
        "mate": microseconds(lambda: toolbox.operator("mate").mate(population, pairs, state)),
        "mutate": microseconds(
            lambda: toolbox.operator("mutate").mutate(population, mutants, state)
        ),
    }
    whole = microseconds(one_move(POPULATION, 1999), number=1) / 2000
    parts["copying, drawing rates, elites, records"] = whole - sum(parts.values())
    return [(name, f"{spent:.1f}", f"{spent / whole:.0%}") for name, spent in parts.items()]


def vector_comparisons(kernel):
    """How many instructions compare whole registers of bytes, on x86 or on ARM."""
    fresh = numba.njit(kernel.py_func, error_model="numpy")  # A cached kernel keeps no assembly.
    fresh.compile(kernel.signatures[0])
    assembly = fresh.inspect_asm(fresh.signatures[0])
    return len(re.findall(r"v?pcmp\w*b\b.*%[xyz]mm|cm(?:eq|hi)\b.*16b", assembly))


def main():
    print_table("One generation of 200", ["step", "microseconds", "share"], shares())
    mastermind.solve(lambda guess: mastermind.score("01234", guess), 5, 8, player="champion")
    kernels = scoring.distances, scoring.count_parts, search.search_within
    rows = [(kernel.__name__, vector_comparisons(kernel)) for kernel in kernels]
    print_table("The generated assembly", ["kernel", "vector comparisons"], rows)


if __name__ == "__main__":
    main()
