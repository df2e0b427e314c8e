"""The products: their columns, filters on those, and how alike two of them are."""
