"""Chooses what to say for a pair."""
