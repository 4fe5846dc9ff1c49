"""Gin presets."""
