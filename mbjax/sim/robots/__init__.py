"""Robots: their descriptions and kinematics."""
