import numpy as np

from evoplay import simd
from evoplay.jit import lean


@lean
def look_up(table, indexes, out):
    simd.store(out, 0, simd.look_up_bytes(table, 3, simd.load(indexes, 0)))


def check_byte_lookups():
    table = np.random.default_rng(0).integers(1, 256, 19, np.uint8)
    for wanted in np.arange(256, dtype=np.uint8).reshape(-1, 8 * simd.LANES):
        out = np.zeros(simd.LANES, np.uint64)
        look_up(table, wanted.view(np.uint64), out)
        assert (out.view(np.uint8) == np.where(wanted > 127, 0, table[3 + wanted % 16])).all()


def test_byte_lookups_equal_numpy():
    check_byte_lookups()


def test_byte_lookups_equal_numpy_on_a_processor_without_avx2(python):
    code = f"from {__name__} import check_byte_lookups; check_byte_lookups()"
    done = python("-c", code, env={"NUMBA_CPU_NAME": "generic"})
    assert done.returncode == 0, done.stderr
