"""The players. Importing a module here registers its players."""

from mastermind.players import berghman, exhaustive, ga
from mastermind.players.champion import player as champion
from mastermind.players.registry import PLAYERS

__all__ = ["PLAYERS", "berghman", "champion", "exhaustive", "ga"]
