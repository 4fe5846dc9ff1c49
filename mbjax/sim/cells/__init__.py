"""The user's own work cell: its table, its room and its calibrated cameras."""
