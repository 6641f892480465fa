"""The use cases, one module a command. What they share is in the folders."""
