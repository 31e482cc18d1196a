"""Mastermind in the experiment runner: its trials, and its part of a report."""
