import pytest

from evoplay.jit import kernel

KERNEL = "from evoplay.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


@pytest.fixture
def run_caller(python, tmp_path):
    (tmp_path / "callee.py").write_text(KERNEL.format("", "inner", 1))
    (tmp_path / "caller.py").write_text(
        KERNEL.format("from callee import inner", "outer", "inner()")
    )

    def run(cache=tmp_path / "cache", **variables):
        code = "import caller; print(caller.outer())"
        done = python("-B", "-c", code, env={"EVOPLAY_CACHE_DIR": str(cache), **variables})
        return done.stdout.strip(), done.stderr.count("Compiling")

    return run


def test_kernels_compile_once_and_again_when_a_callee_in_another_file_changes(run_caller, tmp_path):
    assert run_caller() == ("1", 1)
    assert run_caller() == ("1", 0)
    (tmp_path / "callee.py").write_text(KERNEL.format("", "inner", 2))
    assert run_caller() == ("2", 1)


def test_numbas_choice_of_locator_does_not_bring_back_old_code(run_caller, tmp_path):
    chosen = {"NUMBA_CACHE_LOCATOR_CLASSES": "InTreeCacheLocator"}
    assert run_caller(**chosen) == ("1", 1)
    (tmp_path / "callee.py").write_text(KERNEL.format("", "inner", 2))
    assert run_caller(**chosen) == ("2", 1)


def test_a_cached_kernel_never_calls_a_users_function_of_the_same_name(python, tmp_path):
    """Inside numba, sort and argsort are two closures of one function."""
    source = "import numpy as np\nfrom evoplay.jit import kernel\nleast = kernel(lambda a: {}[0])"
    (tmp_path / "ours.py").write_text(source.format("np.sort(a)"))
    # Three other functions bring numba's counter to where it stood when it compiled the sort.
    users = "import numba; [numba.njit(lambda: 0)() for _ in range(3)]; "
    users += "numba.njit(lambda a: np.argsort(a))(np.ones(3)); "
    for first in ("", users):
        code = f"import numpy as np, ours; {first}print(ours.least(np.array([7.0, 5.0, 6.0])))"
        assert python("-c", code, env={"EVOPLAY_CACHE_DIR": "cache"}).stdout == "5.0\n"


def cut_short(content):
    return content[:20]


def machine_code_zeroed(content):
    """The file still unpickles, so only a checksum can tell."""
    start = content.index(b"ELF") + 61 if b"ELF" in content else len(content) // 4
    return content[:start] + bytes(512) + content[start + 512 :]


@pytest.mark.parametrize("damage", [cut_short, machine_code_zeroed])
def test_a_damaged_cache_is_rebuilt(run_caller, tmp_path, damage):
    run_caller()
    for file in (tmp_path / "cache").rglob("*.kernel"):
        file.write_bytes(damage(file.read_bytes()))
    assert run_caller() == ("1", 1)
    assert run_caller() == ("1", 0)


def halve(number):
    return number / 2


def test_one_signature_never_runs_the_code_of_another(tmp_path, monkeypatch):
    monkeypatch.setenv("EVOPLAY_CACHE_DIR", str(tmp_path))
    first = kernel(halve)
    assert (first(3), first(5.0)) == (1.5, 2.5)
    one, other = tmp_path.rglob("*.kernel")
    one.write_bytes(other.read_bytes())
    for hits in (1, 2):
        again = kernel(halve)
        assert (again(3), again(5.0)) == (1.5, 2.5)
        assert again.stats.cache_hits.total() == hits


def test_kernels_run_when_no_cache_can_be_written(run_caller, tmp_path):
    assert run_caller(cache=tmp_path / "callee.py" / "below a file") == ("1", 1)
