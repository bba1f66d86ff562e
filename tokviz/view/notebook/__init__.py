"""Results in a notebook. Importing the modules registers what each draws."""

from tokviz.view.notebook import checks, corpus, prompts, tokens
from tokviz.view.notebook.frames import html_of

__all__ = ["checks", "corpus", "html_of", "prompts", "tokens"]
