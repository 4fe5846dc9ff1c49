"""Policies and the blocks that they share."""
