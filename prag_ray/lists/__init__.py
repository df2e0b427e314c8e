"""The lists on a shop's pages: which model answers, what may be listed, and why."""
