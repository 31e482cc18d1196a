"""Watch a Mastermind player, or the demonstration, a generation at a time."""

import asyncio
import sys

import ipywidgets

import mastermind
from experiments.panels import mastermind_view as view
from experiments.panels.mastermind_form import Form, usual_rules
from experiments.panels.mastermind_watch import Watch
from experiments.panels.parts import Message, Panel, as_html, button, row

_SECONDS_BETWEEN_FRAMES = 0.05
_FRAMES_TO_DOUBLE = 12  # Run speeds up, so that a long game does not drag.


class MastermindPanel(Panel):
    """Settings, buttons, the pegs and the population's fitness. The methods are its buttons.

    Args:
        player: A name: one of `mastermind.PLAYERS`, your own included, or "demonstration".
        pegs: By default 6, and 8 for the demonstration.
        colors: By default 8.
        seed: Decides the secret, unless one is typed, and the player's random choices.
    """

    def __init__(
        self, player: str = "ga", pegs: int | None = None, colors: int | None = None, seed: int = 0
    ) -> None:
        usual = usual_rules(player)
        pegs = usual.pegs if pegs is None else pegs
        colors = usual.colors if colors is None else colors
        setup = mastermind.make_toolbox(player=player, pegs=pegs, colors=colors).setup
        self._form = Form(setup.player.name, pegs, colors, seed, self.restart)
        self._watch: Watch | None = None
        self._running: asyncio.Task[None] | None = None
        self._step = button("Step", self.step, "One generation, or one guess")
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
                row(self._step, self._guess, self._run, restart, another),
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
        self._watch = None
        with self._message.catching():
            form = self._form
            self._watch = Watch(form.settings(), form.secret.value, form.seed.value)
        self._advance(1 if self._watch and self._watch.sees_secret else 0)

    def step(self) -> None:
        """Advance by one generation, or by one guess."""
        self._advance(1)

    def next_guess(self) -> None:
        """Evolve until the player has made its next guess."""
        self._advance(sys.maxsize, until_a_guess=True)

    def run(self) -> None:
        """To the end, at once. The button shows the way there, and can pause."""
        self._advance(sys.maxsize)

    def _next_seed(self) -> None:
        self._form.seed.value += 1

    def _run_or_pause(self) -> None:
        if self._running:
            return self._pause()
        try:
            # On the kernel's own event loop, so that the buttons work between frames.
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return self.run()
        self._running, self._run.description = loop.create_task(self._animate()), "Pause"
        return None

    async def _animate(self) -> None:
        speed = 1.0
        while self._watch and not self._watch.ending:
            self._advance(int(speed), until_a_guess=True)
            speed = min(speed * 2 ** (1 / _FRAMES_TO_DOUBLE), 500)
            await asyncio.sleep(_SECONDS_BETWEEN_FRAMES)

    def _pause(self) -> None:
        if self._running:
            self._running.cancel()
        self._running, self._run.description = None, "Run"

    def _advance(self, records: int, *, until_a_guess: bool = False) -> None:
        watch = self._watch
        if watch and not watch.ending:
            with self._message.catching():
                watch.advance(records, until_a_guess=until_a_guess)
        over = not watch or watch.ending is not None
        if over:
            self._pause()
        self._step.disabled = self._run.disabled = over
        self._guess.disabled = over or bool(watch and watch.sees_secret)
        self._status.value = as_html(watch.status(), "font-weight:600") if watch else ""
        self._pegs.value = view.pegs_html(watch) if watch else ""
        self._fittest.value = view.fittest_html(watch) if watch else ""
        self._chart.layout.display = None if watch and watch.best else "none"
        if watch and watch.best:
            self._chart.value = view.chart_png(watch)
