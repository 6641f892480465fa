"""The hierarchical risk index."""
