"""What the use cases read from and write to: logs, output files and a cluster."""
