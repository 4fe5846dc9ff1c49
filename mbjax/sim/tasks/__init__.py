"""Tasks, and the expert that solves them."""
