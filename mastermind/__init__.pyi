from .evolution.crossover import CROSSOVERS
from .evolution.fitness import FITNESSES
from .evolution.mutation import MUTATIONS
from .evolution.population import Individual, Population
from .history import ContradictionError, History
from .makers import MAKERS
from .players import PLAYERS
from .players.evolving import SELECTIONS
from .records import DemonstrationRecord, Game, Generation
from .rules import Answer, AnswerError, CodeError, Rules, Turn, score
from .settings import make_toolbox
from .solver import demonstrate, solve, suggest, watch
from .strategy import guess_counts

__all__ = [
    "CROSSOVERS",
    "FITNESSES",
    "MAKERS",
    "MUTATIONS",
    "PLAYERS",
    "SELECTIONS",
    "Answer",
    "AnswerError",
    "CodeError",
    "ContradictionError",
    "DemonstrationRecord",
    "Game",
    "Generation",
    "History",
    "Individual",
    "Population",
    "Rules",
    "Turn",
    "demonstrate",
    "guess_counts",
    "make_toolbox",
    "score",
    "solve",
    "suggest",
    "watch",
]
