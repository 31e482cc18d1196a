"""Where a code span of the manual links to, and what a page loads. Neither needs Sphinx."""

import re
from collections import defaultdict
from html.parser import HTMLParser

GAMES = {"mastermind": "mastermind", "othello_gp": "othello"}
# What a variable of the manual may hold, where its name is not that of the class.
VARIABLES = {
    "run": ["Run", "Evolution"],
    "record": ["Generation"],
    "result": ["MatchResult", "TournamentResult"],
    "tree": ["Individual"],
}
# Alone, these are as often a column, a module or a function as a setting or a part.
_COMMON_WORDS = {
    *("format", "games", "generation", "generations", "group", "id", "random", "seed", "size"),
    *("start", "step", "tournament", "trial", "trials", "wins"),
}
_SETTINGS, _PARTS = (0, 1), (2,)  # Values of `_rank`.
_REMOTE = r"\s*(https?:)?//"


class Names:
    """Finds the one reference entry that a code span stands for."""

    def __init__(self, python_names, entry_paths):
        self._python, self._entries = defaultdict(list), defaultdict(list)
        for name in python_names:
            self._python[name.rpartition(".")[2]].append(name)
        for path in entry_paths:
            self._entries[path.rpartition(".")[2]].append(path)

    def find(self, code, games):
        """The entry's name, or None if there is none or several. `games` are the page's."""
        if quoted := re.fullmatch(r'"([\w-]+)"', code):
            return self._entry(quoted[1], games, _PARTS)
        if assigned := re.fullmatch(r"(\w+) ?= ?[^(]+|\[(\w+)\]", code):
            return self._entry(assigned[1] or assigned[2], games, _SETTINGS)
        if not (named := re.fullmatch(r"@?([\w.-]+)(\(.*\)|\[.*\])?", code)):
            return None
        name, is_used = named[1], bool(named[2])
        may_be_entry = not is_used and name not in _COMMON_WORDS
        if may_be_entry and (entry := self._entry(name, games, _SETTINGS + _PARTS)):
            return entry
        # A plain word such as `score` is more often a column than the function of that name.
        is_plain_word = name.isalpha() and name.islower() and not is_used
        return None if is_plain_word else self._python_name(name, games)

    def _python_name(self, name, games):
        owner, _, last = name.rpartition(".")
        endings = [f".{each}.{last}" for each in VARIABLES.get(owner, [owner.title()]) if owner]
        found = [
            each
            for each in self._python.get(last, [])
            if f".{each}".endswith((f".{name}", *endings))
            and (owner or not each.split(".")[-2][0].isupper())  # No method without its object.
        ]
        if name in found:
            return name
        found = [each for each in found if GAMES.get(each.split(".")[0]) in (None, *games)] or found
        return found[0] if len(found) == 1 else None

    def _entry(self, name, games, ranks):
        found = [path.split(".") for path in self._entries.get(name, [])]
        scopes = ("study", *games, *["networks"] * ("othello" in games))
        ranked = defaultdict(dict)
        for path in found:
            if path[0] in scopes and (rank := _rank(path)) in ranks:
                # Mastermind's players share their options, so the first stands for all.
                ranked[rank].setdefault(tuple(path[:2]), ".".join(path))
        best = list(ranked[min(ranked)].values()) if ranked else []
        return best[0] if len(best) == 1 else None


def _rank(path):
    """Which entry a name means first: a setting, a network's setting, a part, or none of them."""
    scope, kind, *names = path
    if len(names) == 1 and kind in ("setting", "report"):
        return 1 if scope == "networks" else 0
    if len(names) == 1:
        return None if kind in ("function", "range") else 2  # `max` and `log` mean too much.
    is_players_option = scope == "mastermind" and kind in ("player", "demonstration")
    if is_players_option:
        return 0 if kind == "player" else 1
    return 1 if path[:3] == ["study", "setting", "setups"] else None


def games_of(text):
    """The games that a page is about. One that it only mentions in passing does not count."""
    counts = {game: text.lower().count(game) for game in GAMES.values()}
    return [game for game, count in counts.items() if count and 4 * count >= max(counts.values())]


def remote_files(text):
    """The addresses that a page or a style sheet loads from the network. A link loads nothing."""
    found = re.findall(rf"""(?:url\(|@import )["']?({_REMOTE}[^"')\s]+)""", text)
    found = [each[0] for each in found]

    class Parser(HTMLParser):
        def handle_starttag(self, tag, attrs):
            loading = ("src", "srcset", "data", "poster", *["href", "xlink:href"] * (tag != "a"))
            found.extend(
                url for key, url in attrs if key in loading and re.match(_REMOTE, url or "")
            )

    Parser().feed(text)
    return found
