"""What an item's reviews say: which passages give reasons, and the points that they make."""
