"""The named functions, in plain Python that the interpreter also compiles for its vectors.

They use only +, -, *, / and the square root, which IEEE 754 rounds alike everywhere, so they give
the same bits on every processor. The C library's `exp` and `sin` do not. They have no branches,
since a vector cannot take one.
"""

import math
import struct

_PLUS = 2**63 - 1  # Every bit of a float but its sign.
_FRACTION = 2**52 - 1
_ROUNDER = 1.5 * 2.0**52  # Adding this leaves the nearest whole number in a float's lowest bits.

# Each constant in pieces so short that their products with a whole number are exact.
_LOG_2 = (0.6931471803691238, 1.9082149292705877e-10)
_PI = (3.1415926218032837, 3.1786509424591713e-08, 1.2246467991473532e-16)

# Taylor series, from the highest power down.
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, 1, -1))
_SIN_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(10, 0, -1))
_LOG_SERIES = tuple(2 / (2 * n + 1) for n in range(10, 0, -1))


# The interpreter replaces these four by the processor's instructions.
def choose(condition: bool, yes: float, no: float) -> float:
    return yes if condition else no


def bits_of(x: float) -> int:
    return int.from_bytes(struct.pack("<d", x), "little")


def float_of(bits: int) -> float:
    return float(struct.unpack("<d", (bits % 2**64).to_bytes(8, "little"))[0])


def square_root(x: float) -> float:
    return math.sqrt(x)


def maximum(x: float, y: float) -> float:
    """The larger number."""
    return choose(y > x, y, x)


def minimum(x: float, y: float) -> float:
    """The smaller number."""
    return choose(y < x, y, x)


def absolute(x: float) -> float:
    """The number without its sign."""
    return float_of(bits_of(x) & _PLUS)


def negative(x: float) -> float:
    """The number with the other sign."""
    return x * -1.0


def sqrt(x: float) -> float:
    """The square root of |x|."""
    return square_root(absolute(x))


def log(x: float) -> float:
    """The natural logarithm of |x|; 0 if |x| is below 1e-300."""
    size = absolute(x)
    bits = bits_of(choose(size < 1e-300, 1.0, size))
    fraction = float_of(bits & _FRACTION | bits_of(1.0))
    power = float_of(bits >> 52 | bits_of(_ROUNDER)) - (_ROUNDER + 1023)
    halve = fraction > 1.4142135623730951
    fraction, power = choose(halve, 0.5 * fraction, fraction), choose(halve, power + 1.0, power)
    ratio = (fraction - 1.0) / (fraction + 1.0)
    rest = ratio * (ratio * ratio) * series(ratio * ratio, _LOG_SERIES) + power * _LOG_2[1]
    return choose(x == x, power * _LOG_2[0] + (2.0 * ratio + rest), x)


def exp(x: float) -> float:
    """e to the power of x, with x held between -700 and 700."""
    scale, excess = exp_factors(minimum(maximum(x, -700.0), 700.0))
    return scale * (excess + 1.0)


def tanh(x: float) -> float:
    """The hyperbolic tangent."""
    scale, excess = exp_factors(2.0 * minimum(absolute(x), 20.0))
    grown = scale * excess + (scale - 1.0)
    size = grown / (grown + 2.0)
    return choose(x < 0.0, negative(size), size)


def sin(x: float) -> float:
    """The sine; an angle beyond 1e8 radians counts as 0."""
    return wave(x, 0.0)


def cos(x: float) -> float:
    """The cosine; an angle beyond 1e8 radians counts as 0."""
    return wave(x, 0.5)


def exp_factors(x: float) -> tuple[float, float]:
    """A power of two and a small excess, such that e ** x is `power * (1 + excess)`."""
    rounded = x * 1.4426950408889634 + _ROUNDER
    doublings = rounded - _ROUNDER
    rest = x - doublings * _LOG_2[0] - doublings * _LOG_2[1]
    return float_of(bits_of(rounded) + 1023 << 52), rest + rest * rest * series(rest, _EXP_SERIES)


def wave(x: float, shift: float) -> float:
    """The sine of x + shift * pi."""
    x = choose(absolute(x) > 1e8, 0.0, x)
    rounded = x * 0.3183098861837907 + shift + _ROUNDER
    half_turns = rounded - _ROUNDER - shift
    rest = x - half_turns * _PI[0] - half_turns * _PI[1] - half_turns * _PI[2]
    value = rest + rest * (rest * rest) * series(rest * rest, _SIN_SERIES)
    value = minimum(maximum(value, -1.0), 1.0)
    return float_of(bits_of(value) ^ bits_of(rounded) << 63)  # Each half turn changes the sign.


def series(x: float, factors: tuple[float, ...]) -> float:
    """A polynomial of an even number of factors, as two chains that do not wait for each other."""
    square = x * x
    odd, even = square * factors[0] + factors[2], square * factors[1] + factors[3]
    for n in range(4, len(factors), 2):
        odd, even = odd * square + factors[n], even * square + factors[n + 1]
    return odd * x + even
