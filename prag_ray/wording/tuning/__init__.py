"""Teaches the reader a user's style."""
