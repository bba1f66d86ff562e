"""What the server holds for each visitor."""
