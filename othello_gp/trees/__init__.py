"""Typed trees, the languages that they are written in, and their notation."""
