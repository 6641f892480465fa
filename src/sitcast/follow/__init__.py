"""Follows log files through growth and rotation, and hands what is new in them to the store."""
