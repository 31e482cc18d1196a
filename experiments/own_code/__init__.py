"""Users' own functions in a study: sending them to workers, and noticing edits."""
