"""Turns files into alerts, series and inventories."""
