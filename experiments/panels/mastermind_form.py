"""The Mastermind panel's settings."""

from collections.abc import Callable
from typing import Any

from ipywidgets import BoundedIntText, Checkbox, Dropdown, FloatSlider, IntSlider, IntText, Text

from evoplay.registry import options_of
from experiments.panels.parts import field, row
from mastermind.evolution.population import MAX_GENERATIONS, MAX_POPULATION
from mastermind.rules import MAX_COLORS, MAX_PEGS, Rules
from mastermind.settings import DEMONSTRATION_RULES, every_player, sees_secret

_RATE = {"min": 0, "max": 1, "step": 0.01}


def usual_rules(player: str) -> Rules:
    """The size at which the panel opens."""
    return DEMONSTRATION_RULES if sees_secret(player) else Rules(6, 8)


class Form:
    """`on_change` is called after each change. A player's options show only for that player."""

    def __init__(
        self, player: str, pegs: int, colors: int, seed: int, on_change: Callable[[], None]
    ) -> None:
        self._players = every_player()
        self._on_change, self._busy = on_change, False
        self.game = {
            "player": field(Dropdown, "Player", options=list(self._players), value=player),
            "pegs": field(IntSlider, "Pegs", value=pegs, min=1, max=MAX_PEGS),
            "colors": field(IntSlider, "Colours", value=colors, min=2, max=MAX_COLORS),
            "repeats": field(Checkbox, "Colours may repeat", value=True),
        }
        self.secret = field(Text, "Secret", placeholder="random; or digits, or colour names")
        self.seed = field(IntText, "Seed", value=seed)
        self.options = {
            "population": field(BoundedIntText, "Population", min=2, max=MAX_POPULATION),
            "generations": field(BoundedIntText, "Generations", min=0, max=MAX_GENERATIONS),
            "crossover_rate": field(FloatSlider, "Crossover rate", **_RATE),
            "mutation_rate": field(FloatSlider, "Mutation rate", **_RATE),
            "mutation.rate": field(FloatSlider, "Rate per peg", **_RATE),
            "elitism": field(FloatSlider, "Elitism", **_RATE),
            "transfer": field(FloatSlider, "Transfer", **_RATE),
            "full_culling": field(Checkbox, "Full culling"),
            "no_guess_twice": field(Checkbox, "No guess twice"),
            "swap_pegs": field(Checkbox, "Swap pegs"),
        }
        controls = [*self.game.values(), self.secret, self.seed, *self.options.values()]
        self.widget = row(*controls)
        self._show_options()
        for control in controls:
            control.observe(self._changed, "value")

    def settings(self) -> dict[str, Any]:
        """For `make_toolbox`."""
        chosen = {key: control.value for key, control in self.game.items()}
        chosen |= {key: self.options[key].value for key in self._defaults()}
        if "mutation.rate" in chosen:
            name = self._player_options()["mutation"].name
            chosen["mutation"] = {"name": name, "rate": chosen.pop("mutation.rate")}
        return chosen

    def _changed(self, change: Any) -> None:
        if not self._busy:
            if change["owner"] is self.game["player"]:
                self._follow_size(usual_rules(change["old"]), usual_rules(change["new"]))
                self._show_options()
            self._on_change()

    def _follow_size(self, old: Rules, new: Rules) -> None:
        """Go to the new player's usual size, unless the user has chosen a size or a secret."""
        pegs, colors = self.game["pegs"], self.game["colors"]
        if (pegs.value, colors.value) == (old.pegs, old.colors) and not self.secret.value.strip():
            self._busy = True
            pegs.value, colors.value = new.pegs, new.colors
            self._busy = False

    def _show_options(self) -> None:
        self._busy, defaults = True, self._defaults()
        try:
            for key, control in self.options.items():
                control.layout.display = None if key in defaults else "none"
                control.value = defaults.get(key, control.value)
        finally:
            self._busy = False

    def _defaults(self) -> dict[str, Any]:
        """The player's, for those of its options that have a control."""
        options = self._player_options()
        options["mutation.rate"] = getattr(options.get("mutation"), "options", {}).get("rate")
        return {
            key: options[key] for key in self.options if isinstance(options.get(key), int | float)
        }

    def _player_options(self) -> dict[str, Any]:
        player = self._players[self.game["player"].value]
        return {key: option.default for key, option in options_of(player).items()}
