"""Procedural houses: rooms, walls and furniture, with the surfaces on which things can stand."""
