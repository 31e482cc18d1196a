"""Othello and its languages written the plain way, sharing no code with the product.

A position is a dict from (column, row), both from 1, to 1 for Black or -1 for White.
"""

import functools
import math
import operator
import re

SQUARES = [(column, row) for row in range(1, 9) for column in range(8, 0, -1)]  # In move order.
DIRECTIONS = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
START = {(4, 4): -1, (5, 5): -1, (4, 5): 1, (5, 4): 1}
BOARD = frozenset(SQUARES)


def name(square):
    return "abcdefgh"[square[0] - 1] + str(square[1])


def square_named(text):
    return "abcdefgh".index(text[0]) + 1, int(text[1])


def ray(square, direction):
    x, y = square
    while (x := x + direction[0], y := y + direction[1]) in BOARD:
        yield x, y


def flipped(position, square, side):
    found = []
    for direction in DIRECTIONS:
        run = []
        for other in ray(square, direction):
            if position.get(other) != -side:
                found += run if position.get(other) == side else []
                break
            run.append(other)
    return found


def moves(position, side):
    return [each for each in SQUARES if each not in position and flipped(position, each, side)]


def play(position, square, side):
    return position | dict.fromkeys([square, *flipped(position, square, side)], side)


def to_text(position, side):
    marks = [".XO"[position.get((x, y), 0)] for y in range(1, 9) for x in range(1, 9)]
    return "".join(marks) + " " + ".XO"[side]


def game(black, white):
    """Each player is a function of a position and its side. Returns the transcript."""
    position, side, transcript = START, 1, ""
    while moves(position, 1) or moves(position, -1):
        if moves(position, side):
            move = (black if side == 1 else white)(position, side)
            position, transcript = play(position, move, side), transcript + name(move)
        side = -side
    return transcript


def scores(expression, written_for, position, side):
    """By move. A tree written for the other colour sees the board with the colours exchanged."""
    found = {}
    for move in moves(position, side):
        after = {at: disc * side * written_for for at, disc in play(position, move, side).items()}
        found[move] = evaluate(iter(expression.split()), after)
    return found


def tree_player(expression, written_for=1):
    def choose(position, side):
        values = scores(expression, written_for, position, side)
        return max(
            values, key=lambda move: (0, 0) if math.isnan(values[move]) else (1, values[move])
        )

    return choose


def images(square):
    x, y = square
    for _ in range(4):
        x, y = 9 - y, x
        yield from [(x, y), (y, x)]


def touching(squares):
    return {(x + dx, y + dy) for x, y in squares for dx, dy in DIRECTIONS} & BOARD


def discs(position, side):
    return {square for square in position if position[square] == side}


def stable(position):
    def is_safe(square, known):
        for dx, dy in DIRECTIONS[:4]:
            rays = [list(ray(square, way)) for way in [(dx, dy), (-dx, -dy)]]
            is_full = all(other in position for other in rays[0] + rays[1])
            leans = any(
                not r or (r[0] in known and position[r[0]] == position[square]) for r in rays
            )
            if not (is_full or leans):
                return False
        return True

    known = set()
    while (grown := {square for square in position if is_safe(square, known)}) != known:
        known = grown
    return known


def pattern(word, position):
    names, weights = word[:-1].split("[")
    squares = map(square_named, re.findall("..", names))
    placings = set(zip(*map(images, squares), strict=True))
    indexes = ["".join("012"[position.get(at, 0)] for at in placing) for placing in placings]
    return sum(int(weights.split(",")[int(index, 3)]) for index in indexes) / 32


CORNERS = set(images((1, 1)))
EDGES = {square for square in SQUARES if {1, 8} & set(square)} - CORNERS
REGIONS = {"": BOARD, "edges": EDGES, "corners": CORNERS, "near_corners": touching(CORNERS)}
CLASSES = {"corners": "a1", "c_squares": "b1", "a_squares": "c1", "b_squares": "d1"}
CLASSES |= {"x_squares": "b2", "centre": "d4"}
CLASSES |= {f"{square}_squares": square for square in ("c2", "d2", "c3", "d3")}

BINARY = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else 1.0,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
    "and": operator.and_,
    "or": operator.or_,
    "union": operator.or_,
    "intersection": operator.and_,
    "difference": operator.sub,
}
# Each takes the position, and a function that evaluates the next argument.
OTHERS = {
    "not": lambda p, arg: not arg(),
    "cell": lambda p, arg: float(p.get((arg(), arg()), 0)),
    "neighbours": lambda p, arg: touching(arg()),
    "count": lambda p, arg: float(len(arg())),
    "balance": lambda p, arg: float(sum(p.get(square, 0) for square in arg())),
    "true": lambda p, arg: True,
    "false": lambda p, arg: False,
    "own": lambda p, arg: discs(p, 1),
    "opponent": lambda p, arg: discs(p, -1),
    "empty": lambda p, arg: BOARD - set(p),
    "edges": lambda p, arg: EDGES,
    "frontier": lambda p, arg: set(p) & touching(BOARD - set(p)),
    "stable": lambda p, arg: stable(p),
    "own_moves": lambda p, arg: set(moves(p, 1)),
    "opponent_moves": lambda p, arg: set(moves(p, -1)),
    "own_mobility": lambda p, arg: float(len(moves(p, 1))),
    "opponent_mobility": lambda p, arg: float(len(moves(p, -1))),
    "parity": lambda p, arg: -1.0 if (64 - len(p)) % 2 else 1.0,
    "phase": lambda p, arg: (len(p) - 4) / 60,
}


def take_tree(words, position, defined):
    """The words of the next tree. Evaluating it is the simplest way to find its end."""
    taken = []
    anything = defined | dict.fromkeys(["arg0", "arg1"], lambda arg: 0.0)
    anything |= {f"adf{n}": lambda arg: arg() + arg() for n in range(9)}
    evaluate((taken.append(word) or word for word in words), position, anything)
    return taken


def evaluate_several(root, words, position, defined):
    phases, adfs = int(root[1] or 1), int(root[2] or 0)
    trees = [take_tree(words, position, defined) for _ in range(phases + adfs)]

    def call(body, arg):
        x, y = arg(), arg()
        return evaluate(iter(body), position, defined | {"arg0": lambda _: x, "arg1": lambda _: y})

    calls = {f"adf{n}": functools.partial(call, body) for n, body in enumerate(trees[phases:])}
    moves_before = max(len(position) - 5, 0)
    return evaluate(iter(trees[moves_before * phases // 60]), position, defined | calls)


def evaluate(words, position, defined=None):
    """`defined` has further words. Each takes a function that evaluates the next argument."""
    defined = defined or {}

    def argument():
        return evaluate(words, position, defined)

    word = next(words)
    if word in defined:
        return defined[word](argument)
    if root := re.fullmatch(r"(?:phases(\d+))?_?(?:adfs(\d))?", word):
        return evaluate_several(root, words, position, defined)
    color, _, region = word.partition("_")
    if word == "if":
        condition, yes, no = argument(), argument(), argument()
        return yes if condition else no
    if word in BINARY:
        return BINARY[word](argument(), argument())
    if word in OTHERS:
        return OTHERS[word](position, argument)
    if word in CLASSES:
        return set(images(square_named(CLASSES[word])))
    if color in ("black", "white"):
        return float(len(discs(position, 1 if color == "black" else -1) & REGIONS[region]))
    return pattern(word, position) if "[" in word else float(word)
