"""A function's source, and what its syntax alone tells."""
