"""Count text, and cut it to a budget."""
