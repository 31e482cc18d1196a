"""N-tuple networks: their shapes and tables, learning by self-play, and the evolution of shapes."""
