"""Rank files and tekken.json, run by tiktoken."""
