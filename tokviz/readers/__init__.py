"""From users' files to text, rows, ID lists and conversations. Nothing here knows a tokenizer."""
