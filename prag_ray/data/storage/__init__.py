"""Files on a disk or in an object store: reading, writing, sorting and caching."""
