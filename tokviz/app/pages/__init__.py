"""One module for each page, with a `show` function. Each is imported on its first visit."""
