"""Commands that test tokenizers: diff and check."""
