"""Studies: reading one, and working out its setups, groups and baselines."""
