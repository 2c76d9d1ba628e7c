"""What the benchmarks share: baselines and load."""
