"""Users' own code in a study: sending it to a clean process, and noticing edits."""
