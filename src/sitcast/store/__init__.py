"""All persistence."""
