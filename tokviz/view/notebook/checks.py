"""Diffs and checks in a notebook."""
