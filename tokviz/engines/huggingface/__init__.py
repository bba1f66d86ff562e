"""tokenizer.json and loose vocabulary files, run by the tokenizers library."""
