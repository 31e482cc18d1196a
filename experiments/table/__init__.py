"""Results from any tool, as a `Run`."""
