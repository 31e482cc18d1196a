"""The assistant: it proposes guesses, takes answers, and helps to find a wrong one."""

import re
from collections.abc import Sequence

from evoplay.cli import notify
from evoplay.errors import EvoplayError
from evoplay.seeding import derive_seed
from mastermind.commands import screen
from mastermind.evolution.toolbox import PlayerToolbox
from mastermind.history import ContradictionError, Found, History
from mastermind.rules import AnswerError, Code, Turn
from mastermind.solver import suggest
from mastermind.text.history_file import parse_turn, split_turn
from mastermind.text.notation import Alphabet, format_turn

_ANSWERS = {
    "full": "the exact pegs and then the misplaced, as in `1 2`, `1A2B` or `BWW`",
    "exact": "the number of exact pegs",
}
_HELP = (
    "Answer with {}. If you played another guess, type `GUESS --> ANSWER`.\n`fix 3 ANSWER` "
    "corrects the answer to guess 3; `undo` takes back the last; `list` shows the codes that fit; "
    "`quit` ends."
)
_MOST_COUNTED = 100_000
_MOST_SHOWN_UNASKED = 50


class Assistant:
    def __init__(
        self, toolbox: PlayerToolbox, alphabet: Alphabet, turns: list[Turn], seed: int
    ) -> None:
        self.toolbox, self.alphabet, self.seed = toolbox, alphabet, seed
        self.rules = toolbox.setup.rules
        self.history = History(self.rules, turns)
        self.help = _HELP.format(_ANSWERS[self.rules.feedback])

    def advise(self, lines: Sequence[int], *, listed: bool = False) -> None:
        """Print the next guess, or the codes that fit, for a file with turns on these lines."""
        try:
            if listed:
                return self._list()
            guess = self._proposal()
        except ContradictionError as error:
            advice = "Correct the file, or pass --continue to correct the answer here."
            raise AnswerError(f"{self._doubts(error, 'line', lines)}\n{advice}") from None
        print(self._ending() if guess is None else f"Next guess: {self._pegs(guess)}")
        return None

    def converse(self) -> None:
        notify(f"The game is {self.rules}, and the colours are: {' '.join(self.alphabet.names)}")
        notify(self.help)
        while True:
            try:
                if (guess := self._proposal()) is None:
                    print(self._ending())
                    return
                print(f"Guess {len(self.history) + 1}: {self._pegs(guess)}", flush=True)
            except ContradictionError as error:
                guess = None
                notify(f"But {self._doubts(error, 'guess', range(1, len(self.history) + 1))}")
            if not self._listen(guess):
                return

    def _proposal(self) -> Code | None:
        """The next guess, or None if the game is won."""
        history, found = self.history, self._search()
        if history.solved:
            return None
        guess = suggest(history, toolbox=self.toolbox, seed=derive_seed(self.seed, len(history)))
        if found.complete and history:
            notify(_count(found))
            if 1 < len(found.codes) <= _MOST_SHOWN_UNASKED:
                notify(", ".join(self._spelled(found)))
        elif not len(found.codes) and not history.fits(guess):
            notify(
                "The search found no code that fits, but cannot prove that there is none. That is "
                "usual in a large game, though an answer may also be wrong."
            )
        return guess

    def _search(self) -> Found:
        found = self.history.find_patiently(_MOST_COUNTED)
        if found.proves_none:
            raise self.history.contradiction()
        return found

    def _list(self) -> None:
        found = self._search()
        print("".join(f"{code}\n" for code in self._spelled(found)), end="", flush=True)
        notify(_count(found))

    def _spelled(self, found: Found) -> list[str]:
        return [self.alphabet.format(code) for code in sorted(map(tuple, found.codes.tolist()))]

    def _listen(self, guess: Code | None) -> bool:
        """Ask until the history changes. False if the person quits."""
        prompt = "Answer: " if guess else "Type `fix GUESS_NUMBER ANSWER` or `undo`: "
        while (typed := screen.ask(prompt)) is not None:
            try:
                if typed.lower() == "list":
                    self._list()
                    continue
                self.history = History(self.rules, self._edited(typed.lower(), guess))
                return True
            except EvoplayError as error:
                screen.refuse(error, "Try again, or type `quit`.")
        return False

    def _edited(self, typed: str, guess: Code | None) -> list[Turn]:
        turns = list(self.history)
        if typed in ("help", "?"):
            raise EvoplayError(self.help.removesuffix("."))
        if typed == "undo":
            if not turns:
                raise EvoplayError("there is nothing to undo")
            return turns[:-1]
        if fix := re.fullmatch(r"fix\s+([0-9]{1,4})[\s:,]+(.*)", typed):
            if not 1 <= (number := int(fix[1])) <= len(turns):
                raise EvoplayError(f"guess {number} has no answer to correct")
            turns[number - 1] = turns[number - 1]._replace(answer=self.rules.check_answer(fix[2]))
            return turns[:number] if turns[number - 1].answer.exact == self.rules.pegs else turns
        if guess is None:
            raise EvoplayError("an earlier answer must be corrected first")
        try:
            return [*turns, Turn(guess, self.rules.check_answer(typed))]
        except AnswerError:
            if not split_turn(typed, self.rules.feedback):
                raise
            return [*turns, parse_turn(typed, self.rules, self.alphabet)]

    def _doubts(self, error: ContradictionError, unit: str, numbers: Sequence[int]) -> str:
        shown = error.suspects or range(len(self.history))
        told = self.rules.feedback
        turns = (format_turn(self.history.turns[turn], self.alphabet, told) for turn in shown)
        listed = (f"  {unit} {numbers[i]}: {text}" for i, text in zip(shown, turns, strict=True))
        one = "one more" if self.rules.lies else "one"
        cause = (
            f"If just {one} is wrong, it is among these" if error.suspects else "Several are wrong"
        )
        return "\n".join([f"no code fits these answers ({self.rules}). {cause}:", *listed])

    def _ending(self) -> str:
        count = screen.counted(len(self.history), "guess", "guesses")
        return f"Solved in {count}: {self._pegs(self.history.turns[-1].guess)}"

    def _pegs(self, code: Code) -> str:
        return screen.pegs(code, self.alphabet)


def _count(found: Found) -> str:
    count = screen.counted(len(found.codes), "code fits", "codes fit")
    if found.complete:
        return f"{count} the answers."
    return f"At least {count} the answers: the search stopped at its limit, before it had them all."
