"""The languages' words in plain Python. An exported module gets a copy of those that it uses.

So nothing here may import from evoplay, and each function must give exactly the engine's result.
"""

from collections.abc import Iterable, Sequence

BOARD = 0xFFFFFFFFFFFFFFFF
NOT_COLUMN_A = 0x7F7F7F7F7F7F7F7F
NOT_COLUMN_H = 0xFEFEFEFEFEFEFEFE
DIRECTIONS = (1, 7, 8, 9, -1, -7, -8, -9)


def divide(x: float, y: float) -> float:
    return 1.0 if y == 0 else x / y


def count(squares: int) -> float:
    return float(bin(squares).count("1"))


def balance(own: int, opponent: int, squares: int) -> float:
    return count(own & squares) - count(opponent & squares)


def cell(black: int, white: int, column: float, row: float) -> float:
    return balance(black, white, 1 << int(8 * row - column))


def step(squares: int, direction: int) -> int:
    """Each square's neighbour in one direction, where it has one."""
    moved = squares << direction if direction > 0 else squares >> -direction
    return moved & {0: BOARD, 1: NOT_COLUMN_H, 7: NOT_COLUMN_A}[direction % 8]


def neighbours(squares: int) -> int:
    touched = 0
    for direction in DIRECTIONS:
        touched |= step(squares, direction)
    return touched


def legal_moves(mover: int, other: int) -> int:
    ends = 0
    for direction in DIRECTIONS:
        run = step(mover, direction) & other
        while run:
            ends |= step(run, direction)
            run = step(run, direction) & other
    return ends & ~(mover | other)


def stable_discs(own: int, opponent: int) -> int:
    """Along each of its four lines, such a disc is at the end, next to another, or all is full."""
    safe = {}
    for direction in DIRECTIONS[:4]:
        open_lines = BOARD & ~(own | opponent)
        for _ in range(7):
            open_lines |= step(open_lines, direction) | step(open_lines, -direction)
        safe[direction] = ~open_lines | ~(step(BOARD, direction) & step(BOARD, -direction))
    return spread_stability(own, safe) | spread_stability(opponent, safe)


def spread_stability(discs: int, safe: "dict[int, int]") -> int:
    stable = 0
    while True:
        more = discs
        for direction, squares in safe.items():
            more &= squares | step(stable, direction) | step(stable, -direction)
        if more == stable:
            return stable
        stable = more


def pattern(
    own: int, opponent: int, images: Iterable[Sequence[int]], weights: Sequence[int]
) -> float:
    """A square is a digit in base 3: 0 empty, 1 own, 2 the opponent's. Weights are in 32nds."""
    total = 0
    for image in images:
        index = 0
        for square in image:
            index = 3 * index + (own >> square & 1) + 2 * (opponent >> square & 1)
        total += weights[index]
    return total / 32
