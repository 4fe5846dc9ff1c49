"""SimVLA's kitchens: their units, their five layouts, and scenes in them."""
