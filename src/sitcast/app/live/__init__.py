"""The service: follows sources, reassesses, warns and remembers what it said."""
