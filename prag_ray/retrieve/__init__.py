"""The personalised retriever (PRAG §4), marginalisation (§5.1) and keywords (§5.2)."""
