"""One search loop, and one module for each optimiser."""
