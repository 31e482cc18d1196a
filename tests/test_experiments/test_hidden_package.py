def test_a_students_own_mastermind_file_gets_a_clear_message(python, tmp_path):
    (tmp_path / "mastermind.py").write_text("raise SystemExit('my homework')")
    done = python("-m", "experiments.mastermind_sweep", "--dry-run")
    assert done.returncode == 2
    assert "mastermind.py hides evoplay's package mastermind; rename the file" in done.stderr
