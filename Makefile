PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
# Each of the two processes has one core, on which more threads would only wait.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist worksteal
BENCHMARKS ?= othello_games othello_evolution othello_release othello_methods othello_primitives \
	othello_players othello_positions othello_search othello_profile othello_files othello_interrupts ratings \
	general_score mastermind_ga mastermind_knuth mastermind_profile mastermind_variants studies default_study tables tuning startup

.PHONY: run test test-slow lint site test-lowest test-platforms bench

run: $(VENV)/installed
	$(BIN)/python -m experiments.mastermind_sweep
	$(BIN)/python -m experiments.othello_compare

test: $(VENV)/installed-dev
	$(PYTEST) -m "not slow"

test-slow: $(VENV)/installed-dev
	$(PYTEST) -m slow

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

site: $(VENV)/installed-dev
	$(BIN)/python -m sphinx --quiet --fresh-env --fail-on-warning --conf-dir docs . build/site

test-lowest:
	PYTHON=$(PYTHON) .ci/lowest --numprocesses 2 --dist worksteal

test-platforms: $(VENV)/installed-dev
	PYTHON=$(BIN)/python .ci/platforms

# Run it with nothing else going on. Peers that are not installed are left out.
bench: $(VENV)/installed-dev
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit 1; done

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) .
	touch $@

$(VENV)/installed-dev: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) ".[dev]"
	touch $@
