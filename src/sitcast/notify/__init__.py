"""Outbound messages: one module a channel."""
