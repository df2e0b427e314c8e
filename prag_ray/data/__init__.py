"""Users' files as typed Arrow tables, passages and splits."""
