"""Rebuilds the weights of the `auto` forecaster from simulated series: `python -m training`."""
