"""Compiled code on arrays of codes, one uint8 row each. Callers check what they pass."""
