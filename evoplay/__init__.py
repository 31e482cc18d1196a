"""The little that both games need: errors, seeding, compilation, registries and selection."""

from evoplay.errors import ConfigError, EvoplayError, OperatorError, UnknownNameError
from evoplay.traits import declare

__version__ = "0.2.0"

__all__ = [
    "ConfigError",
    "EvoplayError",
    "OperatorError",
    "UnknownNameError",
    "__version__",
    "declare",
]
