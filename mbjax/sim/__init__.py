"""Batched simulation: robots, scenes, physics, rendering, planning and tasks."""
