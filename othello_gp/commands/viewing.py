"""`show`, `explain`, `replay` and `players`."""

import sys
from collections import Counter
from dataclasses import replace
from html import escape
from pathlib import Path

from evoplay.cli import two_columns
from evoplay.errors import EvoplayError
from evoplay.files import write_atomically
from evoplay.registry import needs_no_options, purpose_of
from othello_gp.commands.output import print_board, print_table, short
from othello_gp.drawing import game_html, infix, tree_svg, tree_text
from othello_gp.drawing.words import captions, positions
from othello_gp.explanation import explaining, views
from othello_gp.export.exporting import tree_player
from othello_gp.players import PLAYERS, Player, TreePlayer, VotingPlayer
from othello_gp.players.searching import SearchPlayer
from othello_gp.rules.board import UNKNOWN, Game
from othello_gp.trees.language import Language
from othello_gp.trees.tree import Tree

_MOST_VOTERS_LISTED = 10
_PAGE = (
    '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Othello</title>\n{}\n</html>\n'
)
_OTHER_FORMS = [
    ("winner.json", "A player file, as `evolve` saves it."),
    ("theirs.player:exchange", "An Othello League network. As White it exchanges the colours."),
    ("theirs.player:negate", "The same, but as White it negates Black's value."),
    ("weights.csv", "Eight rows of eight weights."),
    ('"- black white"', "An expression in prefix notation."),
    ("swh@4", "A player that scores positions, searching 4 plies."),
    ("swh@4+12", "The same, with an exact endgame from 12 empty squares."),
    ("mine:choose", "Your function in mine.py, from a board to a move. This runs mine.py."),
    (
        '"gtp:COMMAND"',
        "An outside engine, in match, tournament, play and agreement. No shell runs COMMAND.",
    ),
]


def show(player: Player, out: Path | None) -> None:
    if isinstance(player, SearchPlayer):
        player = player.player
    if isinstance(player, TreePlayer):
        if player.name != str(player.tree):
            print(f"Name:     {player.name}")
        _show_tree(player.tree, player.language, out)
    elif isinstance(player, VotingPlayer):
        _show_voters(player, out)
    elif out or player.name not in PLAYERS:
        raise EvoplayError(f"{short(player.name)} is not a tree, so there is nothing to draw")
    else:
        print(f"{player.name} is not a tree. {purpose_of(PLAYERS[player.name])}")


def _show_voters(player: VotingPlayer, out: Path | None) -> None:
    counts = Counter(map(str, player.trees))
    commonest = counts.most_common(_MOST_VOTERS_LISTED)
    print(f"{len(player.trees):,} trees vote, of which {len(counts):,} are distinct.")
    print_table([("copies", "tree"), *((f"{n:,}", text) for text, n in commonest)], (1,))
    print("\nThe commonest:")
    _show_tree(player.language.parse(commonest[0][0]), player.language, out)


def _show_tree(tree: Tree, language: Language, out: Path | None) -> None:
    print(f"Language: {language.name}, written for {language.color}")
    print(f"Size:     {len(tree):,} (depth {tree.height + 1})")
    print(f"Prefix:   {tree}\nInfix:    {infix(tree)}")
    if out:
        write_atomically(out, tree_svg(tree))
    print(f"Drawing:  {out}" if out else f"\n{tree_text(tree)}")


def explain(
    name: str, player: Player, opponents: list[Player], games: int, seed: int, out: Path | None
) -> None:
    explanation = explaining.explain(tree_player(player), games, opponents, seed)
    if out:
        title = f'<h1 style="font-family:system-ui">{escape(short(name))}, term by term</h1>'
        write_atomically(out, _PAGE.format(title + views.as_html(explanation)))
    print(f"Page: {out}" if out else views.as_text(explanation))


def replay(game: Game, move: int | None, out: Path | None) -> None:
    board, boards = game.board, positions(game.board)
    if move is not None and not 0 <= move < len(boards):
        raise EvoplayError(f"this game's moves run from 0 to {len(board.moves)}, not {move}")
    if out:
        shown = board if move is None else boards[move]
        write_atomically(out, _PAGE.format(game_html(replace(game, board=shown))))
        print(f"Page: {out}")
        return
    if heading := _heading(game):
        print(f"{heading}\n")
    said, at = captions(boards), move or 0
    last = len(board.moves) if move is None else move
    while at <= last:
        print(said[at])
        print_board(boards[at])
        at = at + 1 if at == last else _next_position(at, last)


def _heading(game: Game) -> str:
    known = ((tag, game.tags.get(tag, "")) for tag in ("Black", "White", "Event", "Date", "Result"))
    return "\n".join(f"{tag}: {short(text)}" for tag, text in known if text not in ("", UNKNOWN))


def _next_position(at: int, last: int) -> int:
    """A person is asked; a pipe or a file gets every position."""
    word = ""
    if sys.stdin.isatty() and sys.stdout.isatty():
        try:
            word = input("Enter for the next move, or back, a move's number or quit: ")
        except EOFError:
            word = "quit"
    print()
    word = word.strip().lower()
    if word.isdecimal():
        return min(int(word[:9]), last)
    return {"b": max(at - 1, 0), "q": last + 1}.get(word[:1], at + 1)


def list_players() -> None:
    named = [(name, purpose_of(each)) for name, each in PLAYERS.items() if needs_no_options(each)]
    print("Named players:", *two_columns(named), sep="\n")
    print("\nOther ways to give a player:", *two_columns(_OTHER_FORMS), sep="\n")
