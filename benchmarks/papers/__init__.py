"""Both papers' experiments, on any series."""
