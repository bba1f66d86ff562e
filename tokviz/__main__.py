"""`python -m tokviz` is the `tokviz` command."""

from tokviz.cli import main

main()
