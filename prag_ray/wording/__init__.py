"""From a point to a sentence: the readers, the check, and the stored wordings."""
