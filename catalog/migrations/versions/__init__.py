"""One frozen module for each format of the database."""
