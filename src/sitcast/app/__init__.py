"""The use cases behind the Python API and the commands."""
