import random
import re
from pathlib import Path

import numpy as np

from evoplay import simd
from evoplay.jit import lean


@lean
def look_up(table, indexes, out):
    simd.store(out, 0, simd.look_up_bytes(table, 3, simd.load(indexes, 0)))


@lean
def count_and_pick(words, mask, skipped, out):
    simd.store(out, 0, simd.count_within(simd.load(words, 0), mask))
    return simd.nth_bit(mask, skipped)


@lean
def list_bits(out, bits):
    simd.list_bits(out, 3, bits)


def test_listed_bits_equal_python():
    for bits in [0, 2**63, 2**64 - 1, *np.random.PCG64(0).random_raw(50).tolist()]:
        out = np.full(3 + 64, 99, np.uint8)
        list_bits(out, np.uint64(bits))
        expected = [99] * 3 + [n for n in range(64) if bits >> n & 1]
        assert out[: len(expected)].tolist() == expected


def test_byte_lookups_equal_numpy():
    table = np.random.default_rng(0).integers(1, 256, 19, np.uint8)
    for wanted in np.arange(256, dtype=np.uint8).reshape(-1, 8 * simd.LANES):
        out = np.zeros(simd.LANES, np.uint64)
        look_up(table, wanted.view(np.uint64), out)
        assert (out.view(np.uint8) == np.where(wanted > 127, 0, table[3 + wanted % 16])).all()


def test_bit_counts_and_picks_equal_python():
    for seed in range(100):
        mask, *words = np.random.PCG64(seed).random_raw(1 + simd.LANES)
        bits = [1 << n for n in range(64) if int(mask) >> n & 1]
        skipped, out = random.Random(seed).randrange(len(bits)), np.zeros(simd.LANES, np.uint64)
        assert count_and_pick(np.array(words), mask, np.uint64(skipped), out) == bits[skipped]
        assert out.tolist() == [int(word & mask).bit_count() for word in words]


def test_no_source_makes_a_typed_pointer_which_llvmlite_has_deprecated():
    root = Path(__file__).parents[2]
    sources = [path for package in root.glob("*/py.typed") for path in package.parent.rglob("*.py")]
    typed = re.compile(r"\.as_pointer\(|PointerType\([^)]")
    assert sources
    assert [path for path in sources if typed.search(path.read_text(encoding="utf-8"))] == []


def test_the_same_on_a_processor_without_avx2_or_bmi2(python):
    code = (
        f"import {__name__} as tests; tests.test_byte_lookups_equal_numpy();"
        "tests.test_bit_counts_and_picks_equal_python(); tests.test_listed_bits_equal_python()"
    )
    done = python("-c", code, env={"NUMBA_CPU_NAME": "generic"})
    assert done.returncode == 0, done.stderr
