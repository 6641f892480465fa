"""Paper 2: support vector regression on accumulated values, tuned by CMA-ES."""
