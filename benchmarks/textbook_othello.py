"""Othello GP as a competent DEAP user would write it: `gp.compile`, list boards, `eaSimple`."""

import operator
import random

from deap import algorithms, base, creator, gp, tools

BLACK, WHITE = 1, -1
SQUARES = [(row, column) for row in range(8) for column in range(7, -1, -1)]
DIRECTIONS = [(r, c) for r in (-1, 0, 1) for c in (-1, 0, 1) if r or c]
CORNERS = [(r, c) for r, c in SQUARES if r in (0, 7) and c in (0, 7)]
EDGES = [(r, c) for r, c in SQUARES if (r in (0, 7)) != (c in (0, 7))]
NEAR = [(r, c) for r, c in SQUARES if min(r, 7 - r) <= 1 and min(c, 7 - c) <= 1]
NEAR = [square for square in NEAR if square not in CORNERS]
FEATURES = [
    f"{color}{region}"
    for region in ("", "_edges", "_corners", "_near_corners")
    for color in ("black", "white")
]


def flips(board, row, column, side):
    found = []
    for dr, dc in DIRECTIONS:
        r, c, run = row + dr, column + dc, []
        while 0 <= r < 8 and 0 <= c < 8 and board[r][c] == -side:
            run.append((r, c))
            r, c = r + dr, c + dc
        if run and 0 <= r < 8 and 0 <= c < 8 and board[r][c] == side:
            found += run
    return found


def moves(board, side):
    """Each legal move, as the squares that it takes."""
    empty = ((r, c) for r, c in SQUARES if not board[r][c])
    return [[(r, c), *turned] for r, c in empty if (turned := flips(board, r, c, side))]


def after(board, move, side):
    board = [row[:] for row in board]
    for r, c in move:
        board[r][c] = side
    return board


def features(board):
    values = [sum(row.count(side) for row in board) for side in (BLACK, WHITE)]
    for region in (EDGES, CORNERS, NEAR):
        discs = [board[r][c] for r, c in region]
        values += [discs.count(BLACK), discs.count(WHITE)]
    return map(float, values)


def play_random(evaluator):
    """White's final discs, when the evaluator plays Black against random moves."""
    board = [[0] * 8 for _ in range(8)]
    board[3][3] = board[4][4] = WHITE
    board[3][4] = board[4][3] = BLACK
    side, passes = BLACK, 0
    while passes < 2:
        legal = moves(board, side)
        passes = 0 if legal else passes + 1
        if legal and side == BLACK:
            children = [after(board, move, side) for move in legal]
            board = max(children, key=lambda child: evaluator(*features(child)))
        elif legal:
            board = after(board, random.choice(legal), side)
        side = -side
    return sum(row.count(WHITE) for row in board)


def divide(a, b):
    return a / b if b else 1.0


PSET = gp.PrimitiveSet("classic", len(FEATURES))
PSET.renameArguments(**{f"ARG{n}": name for n, name in enumerate(FEATURES)})
PSET.addTerminal(10.0)
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide}
for function in OPERATORS.values():
    PSET.addPrimitive(function, 2)

creator.create("OthelloFitness", base.Fitness, weights=(-1.0,))
creator.create("OthelloTree", gp.PrimitiveTree, fitness=creator.OthelloFitness)


def compile_prefix(expression):
    names = {"10": "10.0"} | {label: function.__name__ for label, function in OPERATORS.items()}
    nodes = [PSET.mapping[names.get(word, word)] for word in expression.split()]
    return gp.compile(gp.PrimitiveTree(nodes), PSET)


def evolve(population=500, generations=15, games=5):
    def evaluate(tree):
        evaluator = gp.compile(tree, PSET)
        return (sum(play_random(evaluator) for _ in range(games)),)

    toolbox = base.Toolbox()
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=7)
    toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    toolbox.decorate("mate", gp.staticLimit(operator.attrgetter("height"), 16))
    toolbox.decorate("mate", gp.staticLimit(len, 200))
    trees = [creator.OthelloTree(gp.genHalfAndHalf(PSET, 1, 5)) for _ in range(population)]
    algorithms.eaSimple(trees, toolbox, cxpb=0.9, mutpb=0, ngen=generations, verbose=False)
