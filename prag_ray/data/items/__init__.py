"""The shop's items."""
