"""Stored episodes, and batches made from them."""
