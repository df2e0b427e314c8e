"""The spans of reviews that praise or fault one thing."""
