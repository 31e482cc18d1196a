"""Othello's side of a study: what a trial does, and what its report shows."""
