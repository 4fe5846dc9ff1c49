"""Scenes as data, and the code that draws them at random."""
