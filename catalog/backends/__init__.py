"""What `catalog.database` does differently on each kind of database."""
