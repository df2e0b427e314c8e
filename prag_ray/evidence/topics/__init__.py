"""What mentions are about, under names that the whole catalogue shares."""
