"""Findings as plain data, for the terminal, JSON, the report and the dashboard alike."""
