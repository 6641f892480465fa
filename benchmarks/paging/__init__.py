"""How good the warnings are: python -m benchmarks.paging."""
