import functools

import pytest

from evoplay import EvoplayError, UnknownNameError, declare
from evoplay.plugins import is_built_in
from evoplay.registry import Registry
from evoplay.selection import SELECTIONS, lexicase, tournament
from evoplay.toolboxes import Toolbox
from evoplay.traits import PrimitiveTraits, SelectionTraits


@declare(lambda size=1: {"arrays": size > 1}, deterministic=True)
def part(*, size=1):
    return size


def wrapped(function):
    return functools.wraps(function)(lambda *given, **options: function(*given, **options))


def test_a_function_that_declares_nothing_has_the_cautious_traits():
    assert PrimitiveTraits.of(lambda: None) == PrimitiveTraits.of(max) == PrimitiveTraits()


def test_traits_follow_the_options():
    traits = PrimitiveTraits.of(functools.partial(part, size=4))
    assert traits == PrimitiveTraits(deterministic=True, arrays=True)


def test_a_wrapper_keeps_all_but_the_promise_of_no_chance():
    assert SelectionTraits.of(wrapped(lexicase)).needs_cases
    assert not PrimitiveTraits.of(wrapped(part)).deterministic
    assert PrimitiveTraits.of(declare(deterministic=True)(wrapped(part))).deterministic
    assert is_built_in(lexicase)
    assert not is_built_in(wrapped(lexicase))


def test_any_decorator_of_a_toolbox_keeps_the_traits():
    toolbox = Toolbox()
    toolbox.register("select", lexicase)
    for _ in range(2):
        toolbox.decorate("select", lambda inner: lambda *given: inner(*given))
        assert SelectionTraits.of(toolbox.select).needs_cases


def test_a_misspelt_trait_is_refused():
    with pytest.raises(UnknownNameError, match="did you mean 'arrays'"):
        declare(array=True)


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ({"needs_cases": "no"}, "True or False, not 'no'"),
        ({"needs_cases": True, "arrays": True}, "no one kind of part"),
    ],
)
def test_traits_are_checked_when_they_are_declared(traits, message):
    with pytest.raises(EvoplayError, match=message):
        declare(**traits)


def test_a_trait_of_another_kind_of_part_is_refused():
    select = declare(whole_population=True)(lambda trees, k: trees)
    with pytest.raises(EvoplayError, match="trait of a fitness, and this is a selection"):
        SELECTIONS.part(select)


def test_our_names_are_reserved_and_a_users_are_not():
    for name in "tournament", "lexicase", "nsga2":
        with pytest.raises(EvoplayError, match="is a built-in"):
            SELECTIONS.register(name)(part)
    registry = Registry("selection")
    registry.register("ours")(tournament)
    for function in (tournament, part):  # Also a user's name for one of ours.
        registry.register("mine")(function)
    assert registry["mine"] is part
