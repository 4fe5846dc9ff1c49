"""A local page on which to compose a kitchen and its chore."""
