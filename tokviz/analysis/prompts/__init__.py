"""What a model receives: batches and whole requests."""
