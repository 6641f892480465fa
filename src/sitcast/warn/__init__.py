"""Warning rules and episodes."""
