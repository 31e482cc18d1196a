"""The reference that the site writes from the code, and the links to it."""

import functools
import inspect
import re

import pytest

from docs import generated
from docs.links import Names, games_of, remote_files
from evoplay.plugins import is_built_in
from evoplay.registry import REGISTRIES, options_of
from evoplay.toolboxes import split_docstring
from experiments.planning.drafts import _RUNNERS_KEYS

SETTINGS_PAGES = ("mastermind-settings", "othello-settings", "study-file")


def built_in_parts():
    for registry in REGISTRIES.values():
        for name, function in registry.items():
            if is_built_in(function) and not function.__module__.startswith("tests."):
                yield registry.kind, name, function


@functools.cache
def entries():
    """By its path: each entry's first line, what it takes, and its first line of text."""
    text = "".join(map(generated.text_of, SETTINGS_PAGES))
    found = re.findall(r"\{entry\} (.*)\n:path: (.*)\n(?::takes: \"(.*)\"\n)?\n([^:].*)?", text)
    return {path: (head, takes, words) for head, path, takes, words in found}


def test_every_part_is_there_and_explains_its_options():
    paths = {path.partition(".")[2] for path in entries()}
    for kind, name, function in built_in_parts():
        text, meanings = split_docstring(inspect.getdoc(function))
        assert f"{kind}.{name}" in paths
        for option in options_of(function):
            assert option in meanings or f"`{option}`" in text, f"{name}'s {option}"


def test_every_setting_and_key_has_a_description():
    keys = {
        path: each for path, each in entries().items() if re.match(r"\w+\.(setting|report)", path)
    }
    assert [path for path, (_, _, words) in keys.items() if not words] == []
    assert {f"study.setting.setups.{key}" for key in _RUNNERS_KEYS} <= keys.keys()


@pytest.mark.parametrize(
    ("path", "head", "takes"),
    [
        ("othello.setting.population", "population = 500", "whole number from 1 to 100,000"),
        ("othello.setting.elite", "elite = 0", "whole number from 0 to 100,000"),
        ("othello.setting.common_games", "common_games = false", "true or false"),
        ("othello.setting.penalty", "penalty", "part, or a list"),
        ("othello.setting.selection", 'selection = { name = "tournament", size = 7 }', "part"),
        ("othello.evaluation.racing.keep", "keep = 0.25", "number, above 0 and below 1"),
        ("othello.fitness.gauntlet.stages.games", "games = 1", "whole number from 1 to 1,000,000"),
        ("mastermind.player.ga.mutation", 'mutation = "mixture"', "part"),
    ],
)
def test_an_entry_gives_its_default_and_what_it_takes(path, head, takes):
    assert entries()[path][:2] == (head, takes)


def test_the_help_of_commands_and_their_subcommands_is_there():
    text = generated.text_of("commands")
    for command in ("mastermind solve", "othello_gp evolve", "experiments.table", "experiments"):
        assert f"Usage: python -m {command} " in text


@pytest.mark.parametrize(
    ("code", "page", "meant"),
    [
        ("othello_gp.make_toolbox", "", "othello_gp.make_toolbox"),
        ("make_toolbox(games=5)", "Othello", "othello_gp.make_toolbox"),
        ("make_toolbox", "Othello and Mastermind", None),
        ("Evolution", "Mastermind", "othello_gp.Evolution"),
        ("run.findings()", "", "experiments.Run.findings"),
        ("run.population[0]", "", "othello_gp.Evolution.population"),
        ("toolbox.population", "Othello", None),
        ("findings()", "", None),
        ("score", "Mastermind", None),
        ("score(secret, guess)", "Mastermind", "mastermind.score"),
        ("population = 50", "Othello", "othello.setting.population"),
        ('"population"', "Othello", "othello.opponent.population"),
        ("population", "Mastermind", "mastermind.player.ga.population"),
        ("population", "Othello and Mastermind", None),
        ("population", "Othello " * 5 + "Mastermind", "othello.setting.population"),
        ("brood", "Othello", "othello.breeding.brood"),
        ("subtree", "Othello", None),
        ("max", "Othello", None),
        ("random", "Othello", None),
        ("size = 3", "Othello", None),
        ("[grid]", "", "study.setting.grid"),
        ("ranges", "", "study.setting.setups.ranges"),
    ],
)
def test_code_links_to_the_one_entry_that_it_can_mean(code, page, meant):
    python = """othello_gp.make_toolbox mastermind.make_toolbox mastermind.score
        othello_gp.Evolution othello_gp.Evolution.population experiments.Run.findings"""
    assert Names(python.split(), entries()).find(code, games_of(page)) == meant


def test_only_what_a_page_loads_counts_as_remote():
    page = """<a href="https://a.example">a link</a> <img src="near.png"> <p>https://b.example</p>
        <script src="https://c.example/x.js"></script> <link href="//d.example/x.css">
        <style>p { background: url('http://e.example/x.png') }</style>"""
    assert sorted(remote_files(page)) == [
        "//d.example/x.css",
        "http://e.example/x.png",
        "https://c.example/x.js",
    ]
