"""Running trials: here, in worker processes or on a cluster."""
