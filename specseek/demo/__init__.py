"""A small shop with two storefronts, generated from a table of facts and really crawled."""
