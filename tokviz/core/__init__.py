"""The public objects: a tokenizer, its vocabulary and scores, and a text's tokens."""
