"""A run's setups as the report describes them."""

from collections.abc import Mapping
from typing import Any

from experiments.report.settings import NOT_USED
from experiments.store.manifest import Setup
from experiments.store.run import Run
from mastermind.rules import Rules


def setups_of(run: Run, headline: str) -> list[str]:
    """The setups with results that are counted in "guesses", or in "generations"."""
    played = set(run.finished["setup"])
    return [
        name
        for name, setup in run.setups.items()
        if name in played and _counted_in(setup) == headline
    ]


def _counted_in(setup: Setup) -> str:
    """Whichever `measure` the study has put first."""
    return "guesses" if "max_guesses" in setup.settings else "generations"


def rules_of(settings: Mapping[str, Any]) -> Rules:
    return Rules(settings["pegs"], settings["colors"], settings["repeats"])


def parameter_block(settings: Mapping[str, Any], marks: Mapping[str, str]) -> dict[str, str]:
    """The coursework's lines, in its order, and then what else decides a game.

    `marks` holds, by a setting's key, what tells its function from another of the same name.
    """

    def shown(*keys: str) -> str:
        known = all(key in settings for key in keys)
        texts = (_text(settings[key]) + marks.get(key, "") for key in keys)
        return " / ".join(texts) if known else NOT_USED

    def percent(key: str) -> str:
        value = settings.get(key)
        return f"{100 * value:g}%" if isinstance(value, int | float) else NOT_USED

    transfer, generations = percent("transfer"), shown("generations")
    if settings.get("transfer") and "transfer_from" in settings:
        transfer += ", the best" if settings["transfer_from"] == "best" else ", at random"
    if "stop_early" in settings:
        generations += ", or until a code fits" if settings["stop_early"] else ", always"
    return {
        "Population size": shown("population"),
        "Crossover/mutation rates": shown("crossover_rate", "mutation_rate"),
        "Type of crossover/mutation": shown("crossover", "mutation"),
        "Selection mechanism": shown("selection"),
        "% of Elitism": percent("elitism"),
        "Digits used once": "no" if settings["repeats"] else "yes",
        "Fitness function": shown("fitness"),
        "% of Population transfer to next move": transfer,
        "M/N": shown("pegs", "colors"),
        "Generations a move (T)": generations,
        "First guess": settings.get("first_guess")
        or ("random" if "transfer" in settings else "own"),
        "Player": shown("player"),
    }


def _text(value: Any) -> str:
    if not isinstance(value, Mapping):
        return "by size" if value is None else f"{value:g}" if type(value) is float else str(value)
    options = ", ".join(f"{key} {_text(each)}" for key, each in value.items() if key != "name")
    return f"{value.get('name')} ({options})" if options else str(value.get("name"))
