"""A simulated site, for the demo and the benchmarks."""
