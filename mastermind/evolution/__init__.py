"""Populations of codes, their operators, and the toolbox that puts them together."""
