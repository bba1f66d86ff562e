"""Print the table, as Markdown. Name groups to run only those: `python -m benchmarks count`."""

import sys

from benchmarks import commands, library, pages, visitors
from tokviz.errors import TokvizError

GROUPS = {
    group.__name__: group
    for group in (
        *(
            library.tokenize,
            library.ceiling,
            library.scaling,
            library.vocabulary,
            library.neighbors,
        ),
        *(pages.editing, pages.scrolling, pages.opening, visitors.typing),
        *(commands.count, commands.profile, commands.others),
    )
}

if unknown := set(sys.argv[1:]) - set(GROUPS):
    sys.exit(f"No group is called {unknown.pop()}. Choose from {', '.join(GROUPS)}.")
print("| Job | tokviz | Peer | Ratio | Target | Met |\n| --- | --- | --- | --- | --- | --- |")
for name in sys.argv[1:] or GROUPS:
    try:
        for *cells, met in GROUPS[name]():
            print(
                "|",
                " | ".join([*map(str, cells), {True: "yes", False: "**no**", None: ""}[met]]),
                "|",
                flush=True,
            )
    except TokvizError as error:
        print(f"| {name} | not run: {error} | | | | |")
