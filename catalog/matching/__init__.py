"""Joins offers from different sources into products, and products into families."""
