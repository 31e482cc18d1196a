"""Other Othello libraries playing random moves. Each is timed only if it is installed.

pip install rust-reversi pgx open_spiel
"""

import importlib.util
import random


def rust_reversi(games=10_000):
    from rust_reversi import Board

    def play():
        for _ in range(games):
            board = Board()
            while not board.is_game_over():
                if board.is_pass():
                    board.do_pass()
                else:
                    board.do_move(board.get_random_move())
        return games

    return play


def open_spiel(games=500):
    import pyspiel

    othello = pyspiel.load_game("othello")

    def play():
        for _ in range(games):
            state = othello.new_initial_state()
            while not state.is_terminal():
                state.apply_action(random.choice(state.legal_actions()))
        return games

    return play


def pgx(games=1024):
    import jax
    import pgx

    othello = pgx.make("othello")
    start = jax.jit(jax.vmap(othello.init))

    @jax.jit
    def step(states, key):
        key, used = jax.random.split(key)
        actions = jax.random.categorical(used, jax.numpy.log(states.legal_action_mask))
        return jax.vmap(othello.step)(states, actions), key

    def play():
        key = jax.random.key(0)
        states = start(jax.random.split(key, games))
        while not states.terminated.all():
            states, key = step(states, key)
        return games

    return play


PEERS = {
    "rust-reversi": ("rust_reversi", rust_reversi),
    "pgx": ("pgx", pgx),
    "open_spiel": ("pyspiel", open_spiel),
}


def installed(*names):
    chosen = {name: PEERS[name] for name in names or PEERS}
    found = {n: make() for n, (module, make) in chosen.items() if importlib.util.find_spec(module)}
    for name in chosen.keys() - found.keys():
        print(f"{name} is not installed, so it is left out.")
    return found
