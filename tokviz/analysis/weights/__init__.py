"""What a model's weights make of its tokens."""
