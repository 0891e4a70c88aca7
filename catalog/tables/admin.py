"""Credentials and the query log."""
