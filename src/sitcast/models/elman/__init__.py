"""Paper 1: the Elman network, started by a genetic algorithm and trained by back-propagation."""
