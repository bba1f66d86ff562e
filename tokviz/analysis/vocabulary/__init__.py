"""Search, describe and match vocabularies."""
