"""Evolving evaluators: the setup, its toolbox, and the one loop that runs it."""
