"""Loads series from frames and files, and lays them on grids for the models."""
