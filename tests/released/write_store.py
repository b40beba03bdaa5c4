"""`python -m tests.released.write_store` keeps a small store of this version, for later ones."""

from pathlib import Path

from shannon import __version__

REMOTE = "git@example.org:orchard/pickers.git"
SECRET = "plum-tree-4471-orchard"
PASSWORD = "made-up password"
FAILING = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
ERROR = "Exit code 2\nModuleNotFoundError: No module named 'ladders'"


def live_in(user):
    user.git("remote", "add", "origin", REMOTE)
    user.run("remember", "--id", "drain", "--pin", "Drain the pickers first.")
    user.run("remember", "--global", "--id", "tabs", "Use tabs in Makefiles.")
    user.run("remember", "--id", "old", "A forgotten lesson.")
    user.run("memory", "forget", "old")
    user.run("knowledge", "page", "Build", "make pickers")
    user.run("knowledge", "log", "Shipped the drain flag")
    user.run("config", "set", "memory.budget", "4321")
    user.run("deny", "terraform destroy")
    user.run("pack", "enable", "shell")
    user.run("secret", "add", "orchard", stdin=SECRET)
    user.run("-p", "Where are the ladders?", "--backend", "stub", "--name", "open")
    user.run("-p", "Where is the cider?", "--backend", "stub", "--name", "locked")
    user.run("sessions", "lock", "locked", stdin=PASSWORD)
    user.hook("SessionStart")
    user.hook("PostToolUseFailure", **FAILING, error=ERROR)
    fix = {"command": "pip install ladders"}
    user.hook("PostToolUse", tool_name="Bash", tool_input=fix, tool_response={"stdout": "Done"})
    user.hook("PostToolUse", **FAILING, tool_response={"stdout": "4 passed"})
    user.hook("Stop")


if __name__ == "__main__":
    from benchmarks.timing import throwaway_user

    with throwaway_user() as someone:
        someone.env["SHANNON_DAEMON"] = "0"
        live_in(someone)
        someone.run("backup", Path(__file__).resolve().with_name(f"{__version__}.tar.gz"))
