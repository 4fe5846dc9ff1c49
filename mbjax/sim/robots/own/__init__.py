"""Turns a user's MJCF or URDF model of an arm into a `Robot`."""
