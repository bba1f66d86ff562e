"""Make a tokenizer from text."""
