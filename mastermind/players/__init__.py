"""The players. Importing a module here registers its players."""

from mastermind.players import berghman, exhaustive, ga
from mastermind.players.registry import PLAYERS

__all__ = ["PLAYERS", "berghman", "exhaustive", "ga"]
