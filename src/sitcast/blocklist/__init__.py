"""Which outside sources will be back, and which of them are safe to block."""
