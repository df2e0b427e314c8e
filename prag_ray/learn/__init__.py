"""The training loop that every model shares, for one process or several."""
