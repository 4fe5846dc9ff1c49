"""Meshes, colliders, grasps and textures, built once and shared by all scenes."""
