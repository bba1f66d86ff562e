"""What the token view is given to draw."""
