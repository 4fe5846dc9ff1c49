"""Chores are SimVLA's tasks: skills in a row, with the conditions that judge them."""
