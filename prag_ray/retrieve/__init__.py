"""The personalised retriever (PRAG §4) and marginalisation (§5.1)."""
