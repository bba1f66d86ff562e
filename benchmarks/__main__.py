"""Print the table, as Markdown. Name modules or groups, such as `library`, to run only those."""

import sys
import time

from benchmarks import checks, commands, datasets, library, pages, peers, requests, visitors
from tokviz.errors import TokvizError

GROUPS = {
    f"{module.__name__.partition('.')[2]}.{group.__name__}": group
    for module in (library, commands, datasets, requests, checks, pages, visitors)
    for group in module.GROUPS
}


def _chosen(name: str) -> list[str]:
    if found := [group for group in GROUPS if name in (group, group.partition(".")[0])]:
        return found
    sys.exit(f"No group is called {name}. Choose from {', '.join(GROUPS)}.")


def main() -> None:
    start = time.perf_counter()
    names = [group for name in sys.argv[1:] for group in _chosen(name)] or list(GROUPS)
    print(f"Peers: {peers.versions()}.\n")
    print("| Job | tokviz | Peer | Ratio |\n| --- | --- | --- | --- |")
    for name in names:
        try:
            for row in GROUPS[name]():
                print(f"| {' | '.join(row)} |", flush=True)
        except TokvizError as error:
            print(f"| {name} | not run: {error} | | |")
    print(f"\nThat took {(time.perf_counter() - start) / 60:.1f} minutes.")


main()
