"""The keys of `make_toolbox`, for editors. `tests/test_keywords.py` writes this."""

from typing import Any, TypedDict


class Keywords(TypedDict, total=False):
    pegs: Any
    """The length of a code: the coursework's M. Default: `8`."""
    colors: Any
    """The number of colours, or digits: the coursework's N. Default: `16`."""
    repeats: Any
    """Whether a code may repeat a colour. False is the coursework's "digits used once". Default:
    `True`.
    """
    feedback: Any
    """What an answer tells: "full", or "exact" for only the exact pegs. Default: `'full'`."""
    player: Any
    """Who guesses: a built-in player, or your own function. Its options are settings too.
    Default: `'ga'`.
    """
    record_generations: Any
    """Whether each generation's fitness is kept, for the charts. Default: `True`."""
    first_guess: Any
    """The first guess, as text in 0-9 and a-z. By default the player chooses: `ga` at random.
    Default: `None`.
    """
    max_guesses: Any
    """A game that reaches this limit ends unsolved, and counts as this many guesses. Default:
    `100`.
    """
    maker: Any
    """Who answers: "honest", "adversary", "liar", or a function. Default: `'honest'`."""
    population: Any
    """How many codes a generation has. For ga, berghman (150), random-search, demonstration
    (50). Default: `200`.
    """
    generations: Any
    """The most generations for each move: the coursework's T. For ga, berghman (by size),
    random-search, demonstration (200). Default: `500`.
    """
    evaluation_budget: Any
    """The most evaluations for each move. Each generation costs `population`, generation 0 too.
    If you set it and not `generations`, only the budget and `stop_early` end a move. For ga,
    random-search. Default: `None`.
    """
    stop_early: Any
    """End a move at the first code that fits. False is the coursework's loop. For ga, random-
    search. Default: `True`.
    """
    selection: Any
    """How parents are chosen. For ga, berghman ('roulette'). Default: `'tournament'`."""
    elitism: Any
    """The share of the best that pass unchanged. Above 0 it keeps at least one. For ga. Default:
    `0.02`.
    """
    crossover: Any
    """How two parents give two children. For ga, demonstration ('uniform'). Default: `'two-
    point'`.
    """
    crossover_rate: Any
    """The chance that a pair is crossed. For ga. Default: `0.7`."""
    mutation: Any
    """How a code is mutated. For ga, demonstration ('per-peg'). Default: `'mixture'`."""
    mutation_rate: Any
    """The chance that an individual is mutated. For ga. Default: `0.9`."""
    fitness: Any
    """How far a code is from fitting the answers. Lower is better. For ga, random-search.
    Default: `'distance'`.
    """
    transfer: Any
    """The share of the population that is carried to the next move. For ga. Default: `0.0`."""
    transfer_from: Any
    """Which codes are carried: the "best", or some at "random". For ga. Default: `'best'`."""
    collect: Any
    """How many fitting codes end a search. By default 60 up to 5 pegs, 80 at 6 pegs, and then
    100. For berghman. Default: `None`.
    """
    attempts: Any
    """How many searches are made for a move, if they collect nothing. After the last, the
    fittest code is played. For berghman. Default: `20`.
    """
    effort: Any
    """The sampler's evaluations for each move. More of them save guesses. By default 200,000 up
    to 8×12, 500,000 at 8×16, and 1,290,000 at 16×36. The exact search gets 8 steps for each,
    and one guess is weighed for every 32. For champion. Default: `None`.
    """
    without: Any
    """Steps to leave out, for ablations: the table of "openings", the exact search
    ("enumeration"), the codes that "carry" over, or the guesses' "evolution". For champion.
    Default: `()`.
    """
    max_population: Any
    """The largest population. Past it, the oldest are removed. For demonstration. Default:
    `2000`.
    """
    full_culling: Any
    """Cull all below the mean. The source spares the one after each removal. For demonstration.
    Default: `False`.
    """
    no_guess_twice: Any
    """Recolour a child that was tried before, until it is new. After ten tries it is dropped.
    For demonstration. Default: `False`.
    """
    swap_pegs: Any
    """A child swaps two pegs, with a chance equal to its parents' share of misplaced pegs. For
    demonstration. Default: `False`.
    """
