"""Each publisher's way of writing a conversation as one prompt."""
