"""The wall time of whole commands, imports included, as Markdown. `make bench` runs this."""

import statistics
import tempfile
from collections.abc import Callable

from timing import Cost, measure


def in_new_folder(command: Callable[[str], Cost]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return command(folder)


def quick(folder: str, **environment: str) -> Cost:
    return measure("run", "protocol=quick", f"out={folder}", environment=environment)


COMMANDS: dict[str, tuple[int, Callable[[str], Cost]]] = {
    "`mcd --help`": (5, lambda _: measure("--help")),
    "`mcd run protocol=quick`": (3, quick),
    "the same, when it must first compile": (1, lambda to: quick(to, NUMBA_CACHE_DIR=to)),
    "`mcd run dataset=boston`": (3, lambda to: measure("run", "dataset=boston", f"out={to}")),
}


def main() -> None:
    print("\n## Whole commands, on all cores\n")
    print("| command | runs | median seconds |\n| --- | ---: | ---: |")
    for name, (runs, command) in COMMANDS.items():
        seconds = statistics.median(in_new_folder(command).seconds for _ in range(runs))
        print(f"| {name} | {runs} | {seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
