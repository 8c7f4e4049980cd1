"""What to fetch, in which order, and how far a run has got."""
