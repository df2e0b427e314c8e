"""`prag ingest`."""
