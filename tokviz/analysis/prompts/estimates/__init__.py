"""Counts for hosted models, whose prompts are not published."""
