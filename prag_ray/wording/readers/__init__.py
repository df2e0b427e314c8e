"""The models that answer a question about the evidence."""
