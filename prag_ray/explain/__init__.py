"""Points, keywords, the reader, the check, and the Explainer that joins them."""
