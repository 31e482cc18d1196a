import functools
import pickle
from typing import Annotated, Literal

import pytest
from deap import base, tools
from pydantic import Field

from evoplay import ConfigError
from evoplay.adapter import array_form, with_array_form
from evoplay.registry import Part, Registry
from evoplay.settings import Probability, Settings

MUTATIONS = Registry("mutation")


def nudge_all(population, step):
    return [value + step for value in population]


@MUTATIONS.register("small-nudge")
@with_array_form(nudge_all)
def nudge(value, *, step: Annotated[int, Field(ge=1)] = 1):
    return value + step


@MUTATIONS.register("chain")
def chain(value, *, steps: list[Annotated[Part, MUTATIONS]]):
    return functools.reduce(lambda so_far, step: step(so_far), steps, value)


class Setup(Settings):
    mutation: Annotated[Part, MUTATIONS] = MUTATIONS.part("small-nudge")
    mutation_rate: Probability = 0.5
    carry: Literal["best", "random"] = "best"


@pytest.mark.parametrize(
    ("choice", "result"),
    [
        ("Small_Nudge", 1),
        (nudge, 1),
        ({"name": "small-nudge", "Step": 3}, 3),
        (functools.partial(nudge, step=4), 4),
        ({"name": "chain", "steps": ["small-nudge", {"name": nudge, "step": 5}]}, 6),
    ],
)
def test_every_way_to_choose_a_part_survives_a_dump_and_a_pickle(choice, result):
    setup = Setup.read({"mutation": choice})
    assert setup.mutation(0) == result
    assert Setup.read(setup.model_dump(mode="json")) == setup
    assert pickle.loads(pickle.dumps(setup)) == setup


def test_a_stock_operator_is_chosen_by_import_path():
    part = MUTATIONS.part({"name": "deap.tools:mutFlipBit", "indpb": 1.0})
    assert part.function is tools.mutFlipBit
    assert part([0, 1]) == ([1, 0],)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"mutation_rat": 1}, "unknown setting 'mutation_rat'; did you mean 'mutation_rate'?"),
        ({"mutation": "chian"}, "mutation: unknown mutation 'chian'; did you mean 'chain'?"),
        ({"carry": "bset"}, "carry: unknown value 'bset'; did you mean 'best'?"),
        ({"Mutation-Rate": 2}, "mutation_rate: should be less than or equal to 1, not 2"),
        ({"mutation_rate": True}, "mutation_rate: should be a number, not true"),
        ({"mutation": "chain"}, "mutation.steps: is missing; chain needs it"),
        (
            {"mutation": {"name": "chain", "steps": [{"name": nudge, "step": 0}]}},
            "mutation.steps.0.step: should be greater than or equal to 1, not 0",
        ),
    ],
)
def test_a_mistake_names_its_place_and_its_fix(values, message):
    with pytest.raises(ConfigError) as caught:
        Setup.read(values)
    assert str(caught.value) == message


def test_the_array_form_takes_the_toolbox_options_but_never_replaces_a_wrapper():
    toolbox = base.Toolbox()
    toolbox.register("mutate", nudge, step=2)
    assert array_form(toolbox.mutate)([0, 1]) == [2, 3]
    toolbox.decorate("mutate", lambda inner: functools.wraps(inner)(lambda value, step: value))
    assert array_form(toolbox.mutate) is None
