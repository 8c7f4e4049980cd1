"""Runs the mail parser beside the commits."""
