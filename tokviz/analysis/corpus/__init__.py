"""What tokenizers make of a body of text."""
