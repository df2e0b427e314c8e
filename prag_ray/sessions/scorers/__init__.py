"""The models that score every item for a session."""
