"""Whether a study's `measure` is among the results of its trials."""

from evoplay.errors import EvoplayError, unknown_name
from experiments.store.manifest import Setup
from experiments.store.trial_files import StoredTrial


def check_headline(setup: Setup, trial: StoredTrial) -> None:
    """Only a trial's result shows whether the measure's column exists."""
    column = setup.headline.column
    known = dict.fromkeys([*setup.settings.get("metrics", ()), "trial_seconds"])
    known |= trial.last_generation() | trial.row
    if column not in known:
        problem = unknown_name("column", column, known)
        raise EvoplayError(f"measure: in the results of {setup.name!r}, {problem}")
    generations = trial.generations() if column not in trial.row else {}
    is_logged = column in generations and column not in setup.settings.get("metrics", ())
    if is_logged and len(set(numbers := generations.get("gen", []))) < len(numbers):
        raise EvoplayError(
            f"measure: the logbook of {setup.name!r} has several values of {column!r} for one "
            "`gen`, as from islands or restarts. Return the population too and measure "
            f"'best_fitness', or return the result: `return log, {{{column!r}: ...}}`"
        )
    if not isinstance(known[column], int | float | None):
        cause = f"measure: the column {column!r} of {setup.name!r} holds no numbers"
        advice = f"; name one element, such as '{column}_0'" * (f"{column}_0" in known)
        raise EvoplayError(cause + advice)
