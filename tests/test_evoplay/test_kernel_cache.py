import pytest

KERNEL = "from evoplay.jit import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


@pytest.fixture
def run_caller(python, tmp_path):
    (tmp_path / "callee.py").write_text(KERNEL.format("", "inner", 1))
    (tmp_path / "caller.py").write_text(
        KERNEL.format("from callee import inner", "outer", "inner()")
    )

    def run(cache=tmp_path / "cache"):
        code = "import caller; print(caller.outer())"
        done = python("-B", "-c", code, env={"EVOPLAY_CACHE_DIR": str(cache)})
        return done.stdout.strip(), done.stderr.count("Compiling")

    return run


def test_kernels_compile_once_and_again_when_a_callee_in_another_file_changes(run_caller, tmp_path):
    assert run_caller() == ("1", 1)
    assert run_caller() == ("1", 0)
    (tmp_path / "callee.py").write_text(KERNEL.format("", "inner", 2))
    assert run_caller() == ("2", 1)


def test_a_damaged_cache_is_rebuilt(run_caller, tmp_path):
    run_caller()
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:20])
    assert run_caller() == ("1", 1)
    assert run_caller() == ("1", 0)


def test_kernels_run_when_no_cache_can_be_written(run_caller, tmp_path):
    assert run_caller(cache=tmp_path / "callee.py" / "below a file") == ("1", 1)
