"""The frontier, fetched pages and the link graph."""
