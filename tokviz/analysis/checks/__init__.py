"""Is a tokenizer what it should be? Compare two, or examine one."""
