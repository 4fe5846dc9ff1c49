"""Whole policies that others have published: openpi's and MolmoBot's."""
