"""Why a text splits as it does."""
