"""Plain functions over tokenizers. Every page and command is a thin layer over one of these."""
