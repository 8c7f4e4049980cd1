"""Search over side indexes. Nothing on the way to a keyword result imports DuckDB, pyarrow or numpy."""
