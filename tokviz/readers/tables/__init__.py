"""Each format of table, read into one shape."""
