"""Request bodies of several APIs, read into one conversation."""
