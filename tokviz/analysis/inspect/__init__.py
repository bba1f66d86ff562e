"""What is worth pointing out in one text's tokens."""
