"""Outside truth, and slow and obvious versions of what the kernels do."""

import functools
import itertools

from hypothesis import strategies as st

from mastermind import History, Rules, score

# The sample game of CEng 713, Homework 1 (2005): 6 pegs, 10 digits.
SECRET = "654321"
SAMPLE_GAME = {
    "045894": (0, 2),
    "591760": (0, 3),
    "259108": (1, 2),
    "950643": (1, 3),
    "452076": (1, 3),
    "856427": (2, 2),
    "809473": (0, 2),
    "756219": (1, 3),
    "216047": (0, 4),
    "658921": (4, 0),
    "354921": (4, 1),
    "053921": (3, 1),
    "654321": (6, 0),
}

EDGE_SIZES = [
    Rules(1, 2),
    Rules(1, 2, repeats=False),
    Rules(2, 2, repeats=False),
    Rules(16, 2),
    Rules(16, 16, repeats=False),
    Rules(16, 36, repeats=False),
    Rules(16, 36),
]


def holder(secret):
    return functools.partial(score, secret)


def naive_score(secret, guess):
    """Cross off the pegs one at a time, as a person would."""
    unmatched = [
        (ours, theirs) for ours, theirs in zip(secret, guess, strict=True) if ours != theirs
    ]
    left, misplaced = [ours for ours, _ in unmatched], 0
    for _, color in unmatched:
        if color in left:
            left.remove(color)
            misplaced += 1
    return len(secret) - len(unmatched), misplaced


def every_code(rules):
    if rules.repeats:
        return list(itertools.product(range(rules.colors), repeat=rules.pegs))
    return list(itertools.permutations(range(rules.colors), rules.pegs))


def naive_fitting(history):
    return [
        code
        for code in every_code(history.rules)
        if all(naive_score(code, guess) == answer for guess, answer in history)
    ]


@st.composite
def any_rules(draw, max_pegs=16, max_colors=36):
    pegs, colors = draw(st.integers(1, max_pegs)), draw(st.integers(2, max_colors))
    return Rules(pegs, colors, repeats=pegs > colors or draw(st.booleans()))


def codes(rules):
    return st.integers(0, rules.size - 1).map(rules.code_at)


@st.composite
def histories(draw, rules, max_turns=6, honest=True):
    """Its guesses may repeat colours even where the rules forbid it, as the sample game's do."""
    rules, turns = draw(rules), []
    secret = draw(codes(rules))
    for guess in draw(st.lists(codes(Rules(rules.pegs, rules.colors)), max_size=max_turns)):
        secret = secret if honest else draw(st.just(secret) | codes(rules))
        turns.append((guess, naive_score(secret, guess)))
    return History(rules, turns)
