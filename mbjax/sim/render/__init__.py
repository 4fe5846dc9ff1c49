"""A rasterizer in plain JAX."""
