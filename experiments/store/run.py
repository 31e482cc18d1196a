"""A run folder, read as tables."""


class Run:
    """The results in a run folder."""
