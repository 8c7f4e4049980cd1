"""A stand-in for Gmail on loopback."""
