"""Compiled play: one interpreter for all trees, and many games in step."""
