"""Batches and chats in a notebook."""
