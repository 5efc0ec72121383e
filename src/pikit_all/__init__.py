"""What belongs to the whole kit, and so to no feature."""
