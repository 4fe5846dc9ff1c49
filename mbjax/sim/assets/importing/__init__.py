"""Turns users' own meshes and pictures into items and textures."""
