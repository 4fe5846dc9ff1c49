"""The vocabulary that simulation, data and models share."""
