"""Speed and memory, measured beside peers. Run one as `python -m benchmarks.NAME`."""
