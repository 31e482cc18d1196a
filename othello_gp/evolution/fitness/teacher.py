"""The setting `teacher`: whose choices the trees learn to match."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, InstanceOf, ValidationInfo, model_serializer, model_validator

from evoplay.errors import EvoplayError
from evoplay.files import user_path
from evoplay.settings import Settings, as_table, checked_keys, folder_of
from othello_gp.evolution.fitness.opponents import Archive, Opponent
from othello_gp.formats.files import read_games
from othello_gp.players import Player, TreePlayer
from othello_gp.players.searching import MAX_DEPTH, SearchPlayer
from othello_gp.players.teaching import Moves
from othello_gp.rules.board import Game
from othello_gp.search.endgame import MAX_EMPTIES

_FILES_OF_GAMES = (".pgn", ".wtb", ".ggf", ".sgf", ".txt")


class RecordedGames:
    def __init__(self, given: Any, folder: Path | None) -> None:
        is_file = isinstance(given, str | os.PathLike)
        games = read_games((folder or Path()) / user_path(given)) if is_file else given
        if not isinstance(games, Sequence) or not all(isinstance(g, Game) for g in games):
            raise EvoplayError("a teacher's games are a file, or a list from read_games")
        self.games: list[Moves] = [(g.board.start, g.board.moves) for g in games if g.board.moves]
        if not self.games:
            raise EvoplayError("these games have no moves to learn from")
        self.name = os.fspath(given) if is_file else f"{len(self.games)} games"
        texts = (f"{start.to_text()}{''.join(moves)}" for start, moves in self.games)
        self.digest = hashlib.sha256(" ".join(texts).encode()).hexdigest()[:8]


class Teacher(Settings):
    """A player, trees of the run or a file of games. In a table, a player may search."""

    player: Opponent | None = None
    games: InstanceOf[RecordedGames] | None = None
    depth: Annotated[int, Field(ge=1, le=MAX_DEPTH)] = 1
    endgame: Annotated[int, Field(ge=0, le=MAX_EMPTIES)] = 0

    @property
    def is_fixed(self) -> bool:
        return self.player is None or self.player.is_fixed

    def recorded(self, count: int, rng: np.random.Generator) -> list[Moves]:
        """Up to so many games of the file, if the teacher is one."""
        games = self.games.games if self.games else []
        return [games[each] for each in rng.choice(len(games), min(count, len(games)), False)]

    def player_in(self, history: Archive, toolbox: Any) -> Player | None:
        """None for a file of games. Of several trees of the run, the last one teaches."""
        if self.player is None:
            return None
        if self.player.is_fixed:
            player = self.player.player
        else:
            tree = self.player.trees(history, toolbox)[-1]
            player = TreePlayer(tree, tree.space.language)
        if self.depth == 1 and not self.endgame:
            return player
        if isinstance(player, SearchPlayer):  # As in "master@2", with one option changed.
            depth = self.depth if self.depth > 1 else player.depth
            return SearchPlayer(player.player, depth, self.endgame or player.endgame)
        return SearchPlayer(player, self.depth, self.endgame)

    def __str__(self) -> str:
        search = f"@{self.depth}" * (self.depth > 1 or self.endgame > 0)
        name = self.games.name if self.games else self.player
        return f"{name}{search}" + f"+{self.endgame}" * (self.endgame > 0)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, choice: Any, info: ValidationInfo) -> Any:
        if isinstance(choice, Teacher):
            return choice
        if isinstance(choice, list | tuple) or str(choice).lower().endswith(_FILES_OF_GAMES):
            choice = {"file": choice}
        table = as_table(choice)
        if "file" in table:
            if "name" not in table:  # With one, the file was laid over an earlier teacher.
                checked_keys("key", table, {"file": Any, "digest": str})
            return {"games": RecordedGames(table["file"], folder_of(info))}
        ours = () if table.get("name") == "search" else ("depth", "endgame")
        search = {key: table.pop(key) for key in ours if key in table}
        return {"player": Opponent.read(table, folder_of(info)), **search}

    @model_validator(mode="after")
    def _check_player(self) -> "Teacher":
        if self.player and (self.player.epsilon or self.player.opening_moves):
            raise EvoplayError("a teacher makes no random moves")
        if self.player and self.player.weight != 1:
            raise EvoplayError("there is one teacher, so it has no weight")
        if self.is_fixed:
            self.player_in(Archive(), None)  # Not every player can search.
        return self

    @model_serializer
    def _as_written(self) -> Any:
        if self.games:
            return {"file": self.games.name, "digest": self.games.digest}
        assert self.player
        written = self.player.model_dump()
        search = {"depth": self.depth, "endgame": self.endgame}
        if search == {"depth": 1, "endgame": 0}:
            return written
        return (dict(written) if isinstance(written, Mapping) else {"name": written}) | search
