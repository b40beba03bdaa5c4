"""The `shannon` command."""

import sys


def main() -> None:
    # The hook runs at every tool call, so it must not wait for click to load.
    if sys.argv[1:] == ["hook"]:
        from shannon.claude.client import main as run
    else:
        from shannon.cli.main import main as run
    run()


if __name__ == "__main__":
    main()
