"""The kinds of player."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any

from evoplay.errors import EvoplayError, checked_whole, quoted
from evoplay.seeding import draw_seed
from othello_gp.engine.games import Starts, Strategy, play_games
from othello_gp.engine.machine import score_moves
from othello_gp.engine.program import Program
from othello_gp.errors import IllegalMoveError
from othello_gp.notebook import draw
from othello_gp.rules.board import Board
from othello_gp.trees.language import Language
from othello_gp.trees.tree import Tree


class Player:
    """Anything that chooses moves. It plays either colour.

    `load_player` gives one. To write your own, pass a function from a board to a move wherever a
    player is asked for.

    Args:
        name: How results and games name it.
        strategy: What the engine runs for it.
    """

    def __init__(self, name: str, strategy: Strategy) -> None:
        self._name, self.strategy = name, strategy

    @property
    def name(self) -> str:
        """How results and games name it."""
        return self._name

    @property
    def deterministic(self) -> bool:
        """Whether it is sure to repeat itself when ties go by move order."""
        programs, choose, epsilon, opening_moves = self.strategy
        by_chance = epsilon or opening_moves or choose
        return not by_chance and all(program.deterministic for program in programs)

    def choose(self, board: Board) -> str:
        """Its move. A tie goes to the first in move order; chance draws from `random`.

        Args:
            board: A position that is not the end of a game.

        Returns:
            A legal move, such as "f5".
        """
        if board.to_move is None:
            raise IllegalMoveError("there is no move to choose: the game is over")
        seed = draw_seed() if self.strategy.epsilon or self.strategy.opening_moves else 0
        played = play_games([self], 0, 0, seed, record=True, starts=Starts.of([board]), plies=1)
        return played.squares(0)[0]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


class Evaluator(Player):
    """Scores the position after each legal move, and takes the highest."""

    def __init__(self, name: str, program: Program) -> None:
        super().__init__(name, Strategy([program]))
        self.program = program

    def scores(self, board: Board) -> dict[str, float]:
        """What it thinks of each move.

        Args:
            board: A position that is not the end of a game.

        Returns:
            The score of the position after each legal move, in move order.
        """
        return score_moves(self.program, board)


class TreePlayer(Evaluator):
    """Scores the position after each legal move with a tree, and takes the highest.

    It keeps its `tree` and its `language` as attributes.

    Args:
        tree: An evolved individual, or a tree from `Language.parse`.
        language: The language that the tree is written in.
        name: How results name it. By default, the tree's expression.

    Example:
        >>> language = make_language("classic")
        >>> TreePlayer(language.parse("- black white"), language).choose(Board())
        'd3'
    """

    def __init__(self, tree: Tree, language: Language, name: str | None = None) -> None:
        tree = written_for(language, tree)
        super().__init__(name or "", language.program(tree))
        self.tree, self.language = Tree(tree), language

    @property
    def name(self) -> str:
        """The name that it was given, or else its expression."""
        # Not printed until asked for: an evolution makes thousands of players.
        return self._name or str(self.tree)

    def _repr_svg_(self) -> str:
        return draw("tree_svg", self.tree)


def written_for(language: Language, tree: Any) -> Any:
    """A tree that evolved as the other colour is rewritten, so that it stays the same player."""
    space = getattr(tree, "space", None)
    is_other = space is not None and space.language.color != language.color
    return language.exchange_colors(tree) if is_other else tree


class VotingPlayer(Player):
    """Each tree votes for its own choice, and the move with the most votes is played.

    Args:
        trees: The voters, such as a generation's population. A tree that is there twice votes
            twice.
        language: The language that they are written in.
        name: How results name it. By default, as in "500 voters".
    """

    def __init__(self, trees: Sequence[Tree], language: Language, name: str | None = None) -> None:
        if not trees:
            raise EvoplayError("a voting player needs at least one tree")
        trees = [written_for(language, tree) for tree in trees]
        self.trees, self.language = [Tree(tree) for tree in trees], language
        programs = [language.program(tree) for tree in trees]
        super().__init__(name or f"{len(trees)} voters", Strategy(programs))


class FunctionPlayer(Player):
    """Asks a Python function, which takes a board and returns a legal move."""

    def __init__(self, function: Callable[[Board], str], name: str | None = None) -> None:
        super().__init__(
            name or getattr(function, "__name__", "a player"), Strategy(choose=function)
        )


class Randomised(Player):
    """A player whose first `opening_moves` are random, as is any other with chance `epsilon`."""

    def __init__(
        self, player: Player, epsilon: float = 0.0, opening_moves: int = 0, name: str | None = None
    ) -> None:
        if not isinstance(epsilon, numbers.Real) or not 0 <= epsilon <= 1:
            raise EvoplayError(f"epsilon is a probability from 0 to 1, not {quoted(epsilon)}")
        opening_moves = checked_whole("opening_moves", opening_moves, 0, 30)
        inner = player.strategy
        strategy = inner._replace(
            epsilon=inner.epsilon + epsilon - inner.epsilon * epsilon,
            opening_moves=max(inner.opening_moves, opening_moves),
        )
        super().__init__(name or player.name, strategy)
        self.player = player
