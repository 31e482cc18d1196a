"""Every choice that makes one run, as a study's setup or `make_toolbox` gives it."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from evoplay.assignments import with_defaults
from evoplay.errors import ConfigError, EvoplayError, unknown_name
from evoplay.registry import Part
from evoplay.settings import OneOrMore, Probability, as_list, folder_of, spelled_as_key
from evoplay.traits import FitnessTraits
from othello_gp.evolution.fitness.arena import AnyCase, GameCount, GameRules
from othello_gp.evolution.fitness.objectives import Objective, Objectives, main_objective
from othello_gp.evolution.fitness.opponents import Opponent, Opponents, fixed_players
from othello_gp.evolution.individual import Individual, TreeSpace
from othello_gp.evolution.presets import PRESETS
from othello_gp.evolution.registries import (
    BREEDINGS,
    CROSSOVERS,
    EVALUATIONS,
    FITNESSES,
    MUTATIONS,
    PENALTIES,
    REPAIRS,
    SELECTIONS,
    TUNINGS,
)
from othello_gp.rules.squares import Color
from othello_gp.trees.languages import FUNCTIONS, LANGUAGES, TERMINALS, make_language
from othello_gp.trees.parts import MAX_ADFS, MAX_PHASES
from othello_gp.trees.tree import MAX_DEPTH, MAX_NODES

MAX_POPULATION = 100_000
MAX_GENERATIONS = 100_000
MUTATION_RATE = 0.2
"""For a mutation that was named or registered without a rate."""
LEAGUE_EPSILON = 0.1

Depth = Annotated[int, Field(ge=1, le=MAX_DEPTH)]


def _default(choice: Any) -> Any:
    return Field(default=choice, validate_default=True)


class RunChoices(GameRules):
    """The keys, each checked on its own. The defaults are the reports' standard run."""

    preset: Annotated[Literal["strong"], AnyCase] | None = None
    """A set of other defaults: "strong" evolves a strong formula.

    Any setting that you give overrides the preset's, even one option, as in
    `--set teacher.depth=3`. `false` takes the preset's value away, so that the usual default holds:
    `--set functions=false`. `toolbox.setup` and a study's report show what was in force.
    """
    language: Annotated[Part, LANGUAGES] = _default("classic")
    """The functions and terminals that trees are made of."""
    primitives: list[str] | None = None
    """Use only these words of the language. By default, all of them.

    In `rich`, the words `constant` and `pattern` stand for all constants and all patterns.
    """
    terminals: Annotated[list[Annotated[Part, TERMINALS]], OneOrMore] = _default([])
    """Your own terminals, added to the language."""
    functions: Annotated[list[Annotated[Part, FUNCTIONS]], OneOrMore] = _default([])
    """Further functions, added to the language: built-in ones such as "max", or your own."""
    phases: Annotated[int, Field(ge=1, le=MAX_PHASES)] = 1
    """A player has this many trees: one for each equal part of the game.

    The phases share the 60 moves evenly. A position belongs to the phase of the move that made it.
    A random player starts with the same tree in every phase.

    The size limits hold for all of a player's trees together, and a crossover can move a subtree
    from one phase to another. Parts that see a tree as one sum, or ask which colour it favours, are
    refused with several phases or with `adfs`.
    """
    adfs: Annotated[int, Field(ge=0, le=MAX_ADFS)] = 0
    """The number of automatically defined functions (ADFs), which evolve with a player's trees.

    A tree calls `adf0`, `adf1` and so on with two numbers. An ADF's body has the language's words
    with `arg0` and `arg1`, and calls no ADF. No subtree moves between a body and a phase.
    """
    initial_depth: tuple[Depth, Depth] = (2, 6)
    """The least and the greatest depth of random trees. A lone terminal has depth 1.

    Generation 0 is made by ramped half-and-half, without duplicates.
    """
    max_depth: Depth = 17
    """A child that is deeper is replaced by its parent."""
    max_nodes: Annotated[int, Field(ge=1, le=MAX_NODES)] = 200
    """A child that is larger is replaced by its parent."""
    start: Annotated[list[str], OneOrMore] = _default([])
    """Expressions that take the first places in generation 0."""

    population: Annotated[int, Field(ge=1, le=MAX_POPULATION)] = 500
    """Trees in each generation."""
    generations: Annotated[int, Field(ge=0, le=MAX_GENERATIONS)] = 15
    """How many generations are bred after generation 0, which is random."""
    game_budget: Annotated[int, Field(ge=1, le=10**12)] | None = None
    """Stop at the last generation that stays within this many training games.

    If you set it and not `generations`, only the budget ends the run. Generation 0 always runs. The
    games of breeding and tuning count too. A game that is remembered counts each time, and a voting
    population's game counts once for each voter.
    """

    selection: Annotated[Part, SELECTIONS] = _default({"name": "tournament", "size": 7})
    """How parents are chosen. A tournament has size 7, unless you give another."""
    breeding: Annotated[Part, BREEDINGS] = _default("standard")
    """Which of the parents and their children go on."""
    crossover: Annotated[Part, CROSSOVERS] = _default("subtree")
    """How two parents give two children."""
    crossover_rate: Probability = 0.9
    """The chance that a pair of parents is crossed. The others are reproduced."""
    mutation: Annotated[Part, MUTATIONS] = _default("subtree")
    """How a tree is mutated. Naming a mutation switches mutation on."""
    mutation_rate: Probability = 0.0
    """The chance that a new tree is mutated: 0.2 if you name a mutation and give no rate.

    Registering `mutate` counts as naming one. The rate holds for children and for reproduced trees.
    """
    repair: Annotated[Part, REPAIRS] = _default("none")
    """What is done to every new tree before it is evaluated."""
    elite: Annotated[int, Field(ge=0, le=MAX_POPULATION)] = 0
    """This many of the best distinct trees pass to the next generation unchanged."""
    tuning: Annotated[Part, TUNINGS] | None = None
    """Tunes the constants and weights of the best tree, which then joins the next generation.

    The language needs constants that can change, as `rich` has. With `population = 1` and `start`,
    it tunes a tree of your own.
    """
    tune_every: Annotated[int, Field(ge=1, le=MAX_GENERATIONS)] = 1
    """Tune the best tree once in this many generations."""

    fitness: Annotated[Part, FITNESSES] = _default("opponent-discs")
    """How games become a fitness. Lower is better."""
    penalty: Annotated[list[Annotated[Part, PENALTIES]], OneOrMore] = _default([])
    """Terms added to the fitness: one, or a list."""
    objectives: Objectives = _default(["fitness"])
    """What is minimised. Several objectives need the selection `nsga2`.

    Each is "fitness", "size" (the number of nodes), an opponent, another fitness measure, or your
    function of `(tree)` or of `(trees, arena)`. An opponent stands for the run's fitness against
    it. Each objective that needs games plays `games` of its own.

    The best tree, the `elite`, tuning and the finalists go by the first objective that plays games.
    Selections, breedings and evaluations that rank by one number are refused.
    """
    evaluation: Annotated[Part, EVALUATIONS] = _default("equal")
    """How the games are shared out among the trees."""

    judge: Opponents | None = None
    """Whom the winner is chosen and scored against. By default, the training opponents.

    That default is the fixed ones among them, without their `epsilon` and `opening_moves`. If none
    is fixed, it is `random`.
    """
    finalists: Annotated[int, Field(ge=1, le=1000)] = 5
    """How many of the last generation's best distinct trees play the validation games."""
    validation_games: GameCount = 400
    """Games for each finalist against each judge, under the league protocol."""

    @property
    def judges(self) -> Opponents:
        """The judge, else the fixed training opponents without added noise, else `random`."""
        plain = {"epsilon": 0.0, "opening_moves": 0}
        return self.judge or tuple(
            each.model_copy(update=plain) for each in fixed_players(self.opponent)
        )

    def parts(self, *keys: str) -> Iterator[tuple[str, Part]]:
        """The parts under these keys or under all, with those inside them, each with its key."""
        for key in keys or RunChoices.model_fields:
            for choice in as_list(getattr(self, key)):
                part = choice.name if isinstance(choice, Objective) else choice
                if isinstance(part, Part):
                    yield from ((key, each) for each in part.with_inner_parts())

    @property
    def measures(self) -> list[Part]:
        """The fitness measures that play the games."""
        return [each.name or self.fitness for each in self.objectives if each.plays_games]

    @property
    def whole_population_measure(self) -> Part | None:
        """The first measure under which the whole population plays as one."""
        return next((m for m in self.measures if FitnessTraits.of(m).whole_population), None)

    @property
    def relative_measure(self) -> Part | None:
        """The first measure under which a tree's fitness depends on how the others do."""
        return next((m for m in self.measures if FitnessTraits.of(m).relative), None)

    @property
    def fixed_games_measure(self) -> Part | None:
        """The first measure that decides itself how many games are played."""
        return next((m for m in self.measures if FitnessTraits.of(m).fixes_games), None)

    @property
    def evaluates_together(self) -> bool:
        return self.whole_population_measure is not None

    @property
    def training_opponents(self) -> Iterator[Opponent]:
        """Of all the objectives, and of all the stages of a measure that has `stages`."""
        for objective in self.objectives:
            stages = (objective.name or self.fitness).options.get("stages")
            for stage in as_list(stages) if objective.plays_games else ():
                yield from getattr(stage, "opponent", None) or objective.opponent or self.opponent

    def share_done(self, generation: int, games: int) -> float:
        """Of the run, by whichever of its two limits is nearer."""
        by_generations = generation / self.generations if self.generations else 1
        return min(max(by_generations, games / (self.game_budget or math.inf)), 1)

    def with_default(self, key: str, value: Any) -> Self:
        """A copy with another value for a key, unless the user gave that key."""
        if key in self.model_fields_set:
            return self
        copy = self.model_copy()
        object.__setattr__(copy, key, value)  # `model_copy(update=...)` would mark it as given.
        return copy

    def tree_space(self) -> TreeSpace:
        color: Color = "white" if self.color == "white" else "black"
        language = make_language(
            self.language,
            color,
            terminals=self.terminals,
            functions=self.functions,
            only=self.primitives,
            phases=self.phases,
            adfs=self.adfs,
        )
        main = main_objective(self.objectives)
        return TreeSpace(language, self.max_depth, self.max_nodes, len(self.objectives), main)

    def first_trees(self, space: TreeSpace) -> list[Individual]:
        trees = []
        for number, expression in enumerate(self.start):
            try:
                trees.append(Individual(space.language.parse(expression), space))
            except EvoplayError as error:
                raise ConfigError(str(error), ("start", number)) from None
            if not space.holds(trees[-1]):
                raise ConfigError("is larger than max_nodes or max_depth allow", ("start", number))
        return trees

    @classmethod
    def defaults_for(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        given = {spelled_as_key(key): value for key, value in values.items()}
        if (name := given.get("preset")) is None:
            return {}
        if name is False:  # So that one setup can do without its study's.
            return {"preset": None}
        if (preset := PRESETS.get(spelled_as_key(name))) is None:
            raise ConfigError(str(unknown_name("preset", name, PRESETS)), ("preset",))
        return preset(given)

    @field_validator("selection", mode="before")
    @classmethod
    def _keep_the_default_size(cls, choice: Any, info: ValidationInfo) -> Any:
        return SELECTIONS.like(cls.model_fields["selection"].default, choice, folder_of(info))

    @model_validator(mode="before")
    @classmethod
    def _set_defaults_that_follow(cls, values: Any) -> Any:
        if isinstance(values, dict):
            values = with_defaults(values, cls.defaults_for(values))
            given = {spelled_as_key(key) for key, value in values.items() if value is not None}
            if "game_budget" in given and "generations" not in given:
                values = values | {"generations": MAX_GENERATIONS}
            if "openings" in given and "color" not in given:
                values = values | {"color": "both"}
        return values

    @model_validator(mode="after")
    def _make_named_parts_run_and_games_vary(self) -> Self:
        if self.teacher and "fitness" not in self.model_fields_set:
            object.__setattr__(self, "fitness", FITNESSES.part("imitation"))
        defaults: dict[str, float] = {}
        if self.relative_measure:  # Or it would compare the trees on unlike games.
            defaults["common_games"] = True
        if "mutation" in self.model_fields_set:
            defaults["mutation_rate"] = MUTATION_RATE
        by_chance = self.openings or self.ties == "random"
        if not (by_chance or any(each.varies for each in self.training_opponents)):
            defaults["epsilon"] = LEAGUE_EPSILON  # Or the trees would learn one game by heart.
        for key in defaults.keys() - self.model_fields_set:
            object.__setattr__(self, key, defaults[key])
        return self
