"""The keys of `make_toolbox`, for editors. `tests/test_keywords.py` writes this."""

from typing import Any, TypedDict


class Keywords(TypedDict, total=False):
    opponent: Any
    """Whom the trees train against: one opponent, or a list for a mixture. Default: `'random'`."""
    games: Any
    """Games for each tree in each generation. Default: `5`."""
    color: Any
    """The colour that the trees play. With "both", they are written for Black and alternate.
    Default: `'black'`.
    """
    openings: Any
    """A file or a list of openings, from which the training games start. Default: `None`."""
    epsilon: Any
    """The chance of a random move, for both sides: 0.1 if nothing else in training is random.
    Default: `0.0`.
    """
    ties: Any
    """Which of equally good moves is played: the "first" in move order, or a "random" one.
    Default: `'first'`.
    """
    common_games: Any
    """All the trees that are evaluated together meet the same rivals and random numbers.
    Default: `False`.
    """
    teacher: Any
    """Whose choices the fitness `imitation` and the tuning `terms` learn to match. Default:
    `None`.
    """
    positions: Any
    """How many new positions the `teacher` values in each generation. Default: `500`."""
    threads: Any
    """Threads for the games. They change no result. Default: `1`."""
    preset: Any
    """A set of other defaults: "strong" evolves a strong formula. Default: `None`."""
    language: Any
    """The functions and terminals that trees are made of. Default: `'classic'`."""
    primitives: Any
    """Use only these words of the language. By default, all of them. Default: `None`."""
    terminals: Any
    """Your own terminals, added to the language. Default: `[]`."""
    functions: Any
    """Further functions, added to the language: built-in ones such as "max", or your own.
    Default: `[]`.
    """
    phases: Any
    """A player has this many trees: one for each equal part of the game. Default: `1`."""
    adfs: Any
    """The number of automatically defined functions (ADFs), which evolve with a player's trees.
    Default: `0`.
    """
    initial_depth: Any
    """The least and the greatest depth of random trees. A lone terminal has depth 1. Default:
    `(2, 6)`.
    """
    max_depth: Any
    """A child that is deeper is replaced by its parent. Default: `17`."""
    max_nodes: Any
    """A child that is larger is replaced by its parent. Default: `200`."""
    start: Any
    """Expressions that take the first places in generation 0. Default: `[]`."""
    population: Any
    """Trees in each generation. Default: `500`."""
    generations: Any
    """How many generations are bred after generation 0, which is random. Default: `15`."""
    game_budget: Any
    """Stop at the last generation that stays within this many training games. Default: `None`."""
    selection: Any
    """How parents are chosen. A tournament has size 7, unless you give another. Default:
    `{'name': 'tournament', 'size': 7}`.
    """
    breeding: Any
    """Which of the parents and their children go on. Default: `'standard'`."""
    crossover: Any
    """How two parents give two children. Default: `'subtree'`."""
    crossover_rate: Any
    """The chance that a pair of parents is crossed. The others are reproduced. Default: `0.9`."""
    mutation: Any
    """How a tree is mutated. Naming a mutation switches mutation on. Default: `'subtree'`."""
    mutation_rate: Any
    """The chance that a new tree is mutated: 0.2 if you name a mutation and give no rate.
    Default: `0.0`.
    """
    repair: Any
    """What is done to every new tree before it is evaluated. Default: `'none'`."""
    elite: Any
    """This many of the best distinct trees pass to the next generation unchanged. Default: `0`."""
    tuning: Any
    """Tunes the constants and weights of the best tree, which then joins the next generation.
    Default: `None`.
    """
    tune_every: Any
    """Tune the best tree once in this many generations. Default: `1`."""
    fitness: Any
    """How games become a fitness. Lower is better. Default: `'opponent-discs'`."""
    penalty: Any
    """Terms added to the fitness: one, or a list. Default: `[]`."""
    objectives: Any
    """What is minimised. Several objectives need the selection `nsga2`. Default: `['fitness']`."""
    evaluation: Any
    """How the games are shared out among the trees. Default: `'equal'`."""
    judge: Any
    """Whom the winner is chosen and scored against. By default, the training opponents. Default:
    `None`.
    """
    finalists: Any
    """How many of the last generation's best distinct trees play the validation games. Default:
    `5`.
    """
    validation_games: Any
    """Games for each finalist against each judge, under the league protocol. Default: `400`."""
