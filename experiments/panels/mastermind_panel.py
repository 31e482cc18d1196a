"""Watch a Mastermind player, or the demonstration, a generation at a time."""

import asyncio
import functools
import io
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import ipywidgets
import numpy as np
from ipywidgets import Checkbox, Dropdown, Text
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

import mastermind
from evoplay.registry import options_of
from evoplay.traits import PlayerTraits
from experiments.panels.parts import Message, NumberField, Panel, as_html, button, field, row
from experiments.plots import theme
from experiments.wording import number
from mastermind import DemonstrationRecord, Generation, Population, Rules, Turn
from mastermind.rules import MAX_COLORS, MAX_PEGS
from mastermind.secrets import drawn_secret
from mastermind.settings import DEMONSTRATION_RULES, every_player, sees_secret
from mastermind.text.drawing import code_html, game_html
from mastermind.text.notation import COLOR_NAMES, Alphabet, words_in

_SECONDS_BETWEEN_FRAMES = 0.05
_FRAMES_TO_DOUBLE = 12  # Run speeds up, so that a long game does not drag.

_RATE = 0, 1, 0.01

_FITTEST_SHOWN = 6
_BLUE, _ORANGE = theme.PALETTE[:2]


def _usual_rules(player: str) -> Rules:
    """The size at which the panel opens."""
    return DEMONSTRATION_RULES if sees_secret(player) else Rules(6, 8)


class _Form:
    """`on_change` is called after each change. A player's options show only for that player."""

    def __init__(
        self, player: str, pegs: int, colors: int, seed: int, on_change: Callable[[], None]
    ) -> None:
        self._players = every_player()
        self._on_change, self._busy = on_change, False
        self.basics: dict[str, Any] = {
            "player": field(Dropdown, "Player", options=list(self._players), value=player),
            "pegs": NumberField("Pegs", (1, MAX_PEGS, 1)),
            "colors": NumberField("Colours", (2, MAX_COLORS, 1)),
            "repeats": field(Checkbox, "Colours may repeat", value=True),
        }
        self.secret = field(Text, "Secret", placeholder="random; or digits, or colour names")
        self.seed = NumberField("Seed")
        self.basics["pegs"].value, self.basics["colors"].value, self.seed.value = pegs, colors, seed
        self.options = {
            "population": NumberField("Population"),
            "generations": NumberField("Generations"),
            "crossover_rate": NumberField("Crossover rate", _RATE),
            "mutation_rate": NumberField("Mutation rate", _RATE),
            "mutation.rate": NumberField("Rate per peg", _RATE),
            "elitism": NumberField("Elitism", _RATE),
            "transfer": NumberField("Transfer", _RATE),
            "full_culling": field(Checkbox, "Full culling"),
            "no_guess_twice": field(Checkbox, "No guess twice"),
            "swap_pegs": field(Checkbox, "Swap pegs"),
        }
        controls = [*self.basics.values(), self.secret, self.seed, *self.options.values()]
        self.widget = row(*controls)
        self._show_options()
        for control in controls:
            widget = control.box if isinstance(control, NumberField) else control
            widget.observe(self._changed, "value")

    def settings(self) -> dict[str, Any]:
        """For `make_toolbox`."""
        chosen = {key: control.value for key, control in self.basics.items()}
        chosen |= {key: self.options[key].value for key in self._defaults()}
        if "mutation.rate" in chosen:
            name = self._player_options()["mutation"].name
            chosen["mutation"] = {"name": name, "rate": chosen.pop("mutation.rate")}
        return chosen

    def _changed(self, change: Any) -> None:
        if not self._busy:
            if change["owner"] is self.basics["player"]:
                self._follow_size(_usual_rules(change["old"]), _usual_rules(change["new"]))
                self._show_options()
            self._on_change()

    def _follow_size(self, old: Rules, new: Rules) -> None:
        """Go to the new player's usual size, unless the user has chosen a size or a secret."""
        pegs, colors = self.basics["pegs"], self.basics["colors"]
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
        player = self._players[self.basics["player"].value]
        return {key: option.default for key, option in options_of(player).items()}


def _alphabet(rules: Rules, secret: str, *, prefer_names: bool) -> Alphabet:
    """Colour names or digits, as the secret is typed. No text is a code in both."""
    words = words_in(secret.lower())
    named = any(word in COLOR_NAMES for word in words) if words else prefer_names
    named = named and rules.colors <= len(COLOR_NAMES)
    return Alphabet(Alphabet.of(rules, "colors" if named else "digits").names, option="")


class _Game:
    """A game, or a run of the demonstration, that advances a generation at a time."""

    def __init__(self, settings: Mapping[str, Any], secret: str, seed: int) -> None:
        toolbox = mastermind.make_toolbox(**settings)
        self.rules = rules = toolbox.setup.rules
        self.sees_secret = PlayerTraits.of(toolbox.setup.player).sees_secret
        self.alphabet = _alphabet(rules, secret, prefer_names=self.sees_secret)
        drawn = drawn_secret(rules, seed)
        self.secret = self.alphabet.parse_for(rules, secret) if secret.strip() else drawn
        self.turns: list[Turn] = []
        self.population: Population | None = None
        self.generation = 0
        """The latest one's number, which starts again with each guess."""
        self.best: list[float] = []
        self.mean: list[float] = []
        self.guessed_at: list[int] = []
        """For each guess, how many generations had been recorded."""
        self.ending: str | None = None
        self._max_guesses = getattr(toolbox.setup, "max_guesses", None)
        self._records: Iterator[DemonstrationRecord | Generation | Turn]
        if self.sees_secret:
            self._records = mastermind.demonstrate(self.secret, toolbox, seed=seed)
        else:
            answer = functools.partial(mastermind.score, self.secret)
            self._records = mastermind.watch(answer, toolbox, seed=seed)

    def advance(self, records: int, *, until_a_guess: bool = False) -> None:
        """Take up to so many generations and guesses."""
        for _ in range(records):
            if self.ending:
                return
            self.ending = "stopped by an error"  # Unless the next line returns.
            record = next(self._records)
            self.ending = self._note(record)
            if until_a_guess and isinstance(record, Turn):
                return

    def status(self) -> str:
        if self.sees_secret:
            size = len(self.population.codes) if self.population else 0
            progress = f"Generation {self.generation}, with a population of {size:,}."
            return f"{progress} {self.ending.capitalize()}." if self.ending else progress
        if self.ending:
            guesses = f"{len(self.turns)} guess{'' if len(self.turns) == 1 else 'es'}"
            return f"{self.ending.capitalize()} after {guesses}."
        if self.best and self.guessed_at[-1:] != [len(self.best)]:
            return f"Seeking guess {len(self.turns) + 1}: generation {self.generation}."
        return f"Guess {len(self.turns) + 1} is next."

    def _note(self, record: DemonstrationRecord | Generation | Turn) -> str | None:
        if isinstance(record, Turn):
            self.turns.append(record)
            self.guessed_at.append(len(self.best))
            if record.answer.exact == self.rules.pegs:
                return "solved"
            return "unsolved" if len(self.turns) == self._max_guesses else None
        self.population, self.generation = record.population, record.generation
        if isinstance(record, Generation):
            best, mean, ending = record.best_fitness, record.mean_fitness, None
        else:
            best, mean, ending = record.best_points, record.mean_points, record.ending
        self.best.append(best)
        self.mean.append(mean)
        return ending


class MastermindPanel(Panel):
    """Settings, buttons, the pegs and the population's fitness. The methods are its buttons.

    It needs the extra `notebooks`. Type a secret in digits or, with up to 16 colours, in colour
    names.

    Args:
        player: A name: one of `mastermind.PLAYERS`, your own included, or "demonstration".
        pegs: By default 6, and 8 for the demonstration.
        colors: By default 8.
        seed: Decides the secret, unless one is typed, and the player's random choices.
    """

    def __init__(
        self, player: str = "ga", pegs: int | None = None, colors: int | None = None, seed: int = 0
    ) -> None:
        usual = _usual_rules(player)
        pegs = usual.pegs if pegs is None else pegs
        colors = usual.colors if colors is None else colors
        setup = mastermind.make_toolbox(player=player, pegs=pegs, colors=colors).setup
        self._form = _Form(setup.player.name, pegs, colors, seed, self.restart)
        self._game: _Game | None = None
        self._running: asyncio.Task[None] | None = None
        step = button("Step", self.step, "One generation, or one guess")
        self._guess = button("Next guess", self.next_guess, "Evolve until the next guess")
        self._run = button("Run", self._run_or_pause, "Play to the end")
        restart = button("Restart", self.restart, "The same game from its start")
        another = button("New game", self._next_seed, "The next seed")
        self._message = Message()
        self._status, self._pegs, self._fittest = (ipywidgets.HTML() for _ in range(3))
        self._chart = ipywidgets.Image(format="png", layout={"max_width": "860px"})
        super().__init__(
            [
                self._form.widget,
                row(step, self._guess, self._run, restart, another),
                self._message,
                self._status,
                self._chart,
                row(self._pegs, self._fittest, gap=40),
            ]
        )
        self.restart()

    def restart(self) -> None:
        """Start again, with the settings as they stand."""
        self._pause()
        self._game = None
        with self._message.catching():
            form = self._form
            self._game = _Game(form.settings(), form.secret.value, form.seed.value)
        self._advance(1 if self._game and self._game.sees_secret else 0)

    def step(self) -> None:
        """Advance by one generation, or by one guess."""
        if self._take_over():
            self._advance(1)

    def next_guess(self) -> None:
        """Evolve until the player has made its next guess."""
        if self._take_over():
            self._advance(sys.maxsize, until_a_guess=True)

    def run(self) -> None:
        """To the end, at once. The button shows the way there, and can pause."""
        if self._take_over():
            self._advance(sys.maxsize)

    def _take_over(self) -> bool:
        """Pause a running game. False, with a message, if there is no game that can go on."""
        self._pause()
        if self._game and self._game.ending and not self._message.value:
            self._message.value = as_html("This game is over. Click Restart or New game.")
        return bool(self._game and not self._game.ending)

    def _next_seed(self) -> None:
        seed = self._form.seed
        seed.value = seed.value + 1 if isinstance(seed.value, int) else 0

    def _run_or_pause(self) -> None:
        if self._running:
            return self._pause()
        if not self._take_over():
            return None
        try:
            # On the kernel's own event loop, so that the buttons work between frames.
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return self.run()
        self._running, self._run.description = loop.create_task(self._animate()), "Pause"
        return None

    async def _animate(self) -> None:
        speed = 1.0
        while self._game and not self._game.ending:
            self._advance(int(speed), until_a_guess=True)
            speed = min(speed * 2 ** (1 / _FRAMES_TO_DOUBLE), 500)
            await asyncio.sleep(_SECONDS_BETWEEN_FRAMES)

    def _pause(self) -> None:
        if self._running:
            self._running.cancel()
        self._running, self._run.description = None, "Run"

    def _advance(self, records: int, *, until_a_guess: bool = False) -> None:
        game = self._game
        if game and not game.ending:
            with self._message.catching():
                game.advance(records, until_a_guess=until_a_guess)
        if not game or game.ending:
            self._pause()
        self._guess.disabled = sees_secret(self._form.basics["player"].value)
        self._status.value = as_html(game.status(), "font-weight:600") if game else ""
        self._pegs.value = _pegs_html(game) if game else ""
        self._fittest.value = _fittest_html(game) if game else ""
        self._chart.layout.display = None if game and game.best else "none"
        if game and game.best:
            self._chart.value = _chart_png(game)


def _pegs_html(game: _Game) -> str:
    sight = "the demonstration's fitness reads it" if game.sees_secret else "hidden from the player"
    secret = f"<div><b>Secret</b> ({sight})</div>{code_html(game.secret, game.alphabet)}"
    guesses = f"<div><b>Guesses</b></div>{game_html(game.turns, game.alphabet)}"
    return secret + guesses if game.turns else secret


def _fittest_html(game: _Game) -> str:
    if game.population is None or not len(game.population.codes):
        return ""
    codes, first = np.unique(game.population.codes, axis=0, return_index=True)
    costs = game.population.costs[first]
    rows = [
        f"<div>{code_html(tuple(codes[row].tolist()), game.alphabet)} "
        f"&nbsp;{number(_fitness(game, costs[row]))}</div>"
        for row in np.argsort(costs, kind="stable")[:_FITTEST_SHOWN]
    ]
    return f"<div><b>The fittest</b> of {len(codes):,} different codes</div>{''.join(rows)}"


@theme.style()
def _chart_png(game: _Game) -> bytes:
    # Fixed margins: laying the figure out would take as long as drawing it.
    figure = Figure(figsize=(8.6, 2.5))
    margins = {"left": 0.07, "right": 0.99, "top": 0.89, "bottom": 0.19, "wspace": 0.2}
    history, now = figure.subplots(1, 2, width_ratios=[5, 2], gridspec_kw=margins)
    label = "Points (higher is better)" if game.sees_secret else "Fitness (lower is better)"
    marker = "." if len(game.best) < 40 else ""
    history.plot(game.mean, color=_ORANGE, marker=marker, label="mean")
    history.plot(game.best, color=_BLUE, marker=marker, label="best")
    for place, count in enumerate(filter(None, game.guessed_at)):
        name = None if place else "a guess"
        history.axvline(count - 0.5, color=theme.GREY, linestyle=":", linewidth=1, label=name)
    history.set(xlabel="Generations so far", ylabel=label, xlim=(-0.5, max(10, len(game.best))))
    history.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=3, borderaxespad=0)
    if game.population is not None and len(game.population.costs):
        values = _fitness(game, game.population.costs)
        levels, counts = np.unique(values, return_counts=True)
        if len(levels) > 30:
            now.hist(values, bins=30, color=_BLUE)
        else:
            width = 0.9 * min(np.diff(levels), default=1)
            now.bar(levels, counts, width, color=_BLUE, linewidth=0)
    now.set(title="The population now", xlabel=label, ylabel="Individuals")
    for axis in (history.xaxis, now.xaxis, now.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()


def _fitness(game: _Game, costs: Any) -> Any:
    return -costs if game.sees_secret else costs
