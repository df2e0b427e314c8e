"""The metrics of ratings, queries and explanations."""
