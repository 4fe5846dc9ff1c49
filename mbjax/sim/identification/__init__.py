"""Fits the gains and the delay of a robot's arms to a log: section 6 of SimVLA."""
