"""Step one: keeps the newest version of each record."""
