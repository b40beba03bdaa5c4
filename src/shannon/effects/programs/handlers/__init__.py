"""Programs whose arguments are a small language. A table entry names its handler."""

from collections.abc import Callable

from shannon.effects.programs.handlers import awk, files, git, network, printing, sed, starters
from shannon.effects.programs.invocation import Invocation

HANDLERS: dict[str, Callable[[Invocation], None]] = {
    "awk": awk.awk,
    "basename": printing.basename,
    "cat": printing.cat,
    "compress": files.compress,
    "copy": files.copy,
    "curl": network.curl,
    "date": printing.date,
    "dd": files.dd,
    "database": network.database,
    "dig": network.dig,
    "gh-api": network.gh_api,
    "make": starters.make,
    "dirname": printing.dirname,
    "echo": printing.echo,
    "fd": starters.fd,
    "find": starters.find,
    "git": git.git,
    "interpreter": starters.interpreter,
    "ls": printing.ls,
    "mktemp": files.mktemp,
    "patch": files.patch,
    "printf": printing.printf,
    "pwd": printing.pwd,
    "python": starters.python,
    "realpath": printing.realpath,
    "sed": sed.sed,
    "shell": starters.shell,
    "split": files.split,
    "ssh": network.ssh,
    "tar": files.tar,
    "tee": files.tee,
    "test": files.test,
    "transfer": network.transfer,
    "wget": network.wget,
    "xargs": starters.xargs,
}
