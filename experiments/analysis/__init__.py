"""Statistics: estimates, tests, and the findings in plain sentences."""
