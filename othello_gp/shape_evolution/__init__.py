"""Evolution chooses a network's shapes, and learning fills their tables."""
