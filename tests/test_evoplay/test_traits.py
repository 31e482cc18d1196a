import functools

import pytest

from evoplay import EvoplayError, UnknownNameError, declare
from evoplay.plugins import is_built_in
from evoplay.registry import Registry
from evoplay.selection import SELECTIONS, lexicase, tournament
from evoplay.toolboxes import Toolbox
from evoplay.traits import Traits, traits_of


@declare(lambda size=1: {"candidates": size}, deterministic=True, needs_cases=True)
def part(*, size=1):
    return size


def wrapped(function):
    return functools.wraps(function)(lambda *given, **options: function(*given, **options))


def test_a_function_that_declares_nothing_has_the_cautious_traits():
    assert traits_of(lambda: None) == traits_of(max) == Traits()


def test_traits_follow_the_options():
    traits = traits_of(functools.partial(part, size=4))
    assert traits == Traits(candidates=4, deterministic=True, needs_cases=True)


def test_a_wrapper_keeps_all_but_the_promise_of_no_chance():
    assert traits_of(wrapped(part)) == Traits(needs_cases=True)
    assert traits_of(declare(deterministic=True)(wrapped(part))) == traits_of(part)
    assert is_built_in(lexicase)
    assert not is_built_in(wrapped(lexicase))


def test_any_decorator_of_a_toolbox_keeps_the_traits():
    toolbox = Toolbox()
    toolbox.register("select", lexicase)
    for _ in range(2):
        toolbox.decorate("select", lambda inner: lambda *given: inner(*given))
        assert traits_of(toolbox.select) == traits_of(lexicase) != Traits()


def test_a_misspelt_trait_is_refused():
    with pytest.raises(UnknownNameError, match="did you mean 'arrays'"):
        declare(array=True)


def test_our_names_are_reserved_and_a_users_are_not():
    for name in "tournament", "lexicase", "nsga2":
        with pytest.raises(EvoplayError, match="is a built-in"):
            SELECTIONS.register(name)(part)
    registry = Registry("selection")
    registry.register("ours")(tournament)
    for function in (tournament, part):  # Also a user's name for one of ours.
        registry.register("mine")(function)
    assert registry["mine"] is part
