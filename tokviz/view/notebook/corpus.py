"""Profiles and premiums in a notebook."""
