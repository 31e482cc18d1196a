"""The champion without each ingredient, against all 32,768 secrets of 5×8.

Walking its tree of answers leaves no error from drawing secrets, so this shows differences that
are too small for the study `ablation`. The sampler never runs here: a game this small is listed.
"""

import numpy as np

import mastermind
from benchmarks.timing import print_table
from mastermind.kernels.scoring import split
from mastermind.players.exhaustive import codes_of

RULES = mastermind.Rules(5, 8)


def total_guesses(toolbox, history, secrets):
    if len(secrets) <= 2:
        return 2 * len(secrets) - 1
    guess = mastermind.suggest(history, toolbox=toolbox, seed=int(secrets.sum()))
    ordered, ends = split(np.array([guess], np.uint8), secrets, RULES.colors)
    total = len(secrets)
    for part in filter(len, np.split(ordered, ends[:-1])[:-1]):  # The last part is the win.
        answer = mastermind.score(part[0], guess)
        total += total_guesses(toolbox, history.after(guess, answer), part)
    return total


def main():
    means = {}
    for ingredient in None, "openings", "evolution":
        without = [ingredient] if ingredient else []
        toolbox = mastermind.make_toolbox(pegs=5, colors=8, player="champion", without=without)
        total = total_guesses(toolbox, mastermind.History(RULES), codes_of(RULES))
        means[ingredient] = total / RULES.size
    rows = [(name or "nothing", f"{m:.4f}", f"{m - means[None]:+.4f}") for name, m in means.items()]
    print_table("All of 5×8", ["without", "mean guesses", "difference"], rows)


if __name__ == "__main__":
    main()
