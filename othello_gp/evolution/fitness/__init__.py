"""How trees are judged: opponents, games, fitness measures and penalties."""
