"""What a rule means: its stage of an attack, its outcome, and which end of the packet it is about."""
