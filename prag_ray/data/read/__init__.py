"""Reads a user's files as a stream of Arrow batches. No text is parsed as a number."""
