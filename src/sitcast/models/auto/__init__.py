"""The default forecaster."""

from sitcast.models.auto.model import Auto

__all__ = ["Auto"]
