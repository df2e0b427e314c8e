"""From a file of reviews to the corpus, and changes to it."""
