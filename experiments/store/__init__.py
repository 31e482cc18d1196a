"""The run folder: its format, writing it safely, and reading it as tables."""
