"""Policies over websockets, at both ends. Nothing here imports JAX."""
