"""A large model as the reader, behind any OpenAI-compatible server."""
