"""What the service remembers beside the alerts: warnings, people's actions, messages and checkpoints."""
