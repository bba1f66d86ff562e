"""From a name to a verified file: the built-in entries, the models folder, the cache, the Hub."""
