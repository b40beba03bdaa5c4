"""The sandbox on macOS."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from shannon.guard.sandbox.confinement import Access, Confinement

PROGRAM = "sandbox-exec"

# The last rule that matches wins.
_BASE = """(version 1)
(allow default)
(deny file-write*)
(allow file-write-data (literal "/dev/null" "/dev/zero" "/dev/tty") (subpath "/dev/fd"))
(deny appleevent-send lsopen job-creation)
(deny network*)"""
_NETWORK = """(allow network* (local ip) (remote ip))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))"""
_RULES = {
    Access.WRITE: "(allow file-read* file-write* (subpath {0}))",
    Access.READ: "(allow file-read* (subpath {0})) (deny file-write* (subpath {0}))",
    Access.HIDDEN: "(deny file-read-data file-write* (subpath {0}))",
}


@contextmanager
def wrap(program: str, argv: Sequence[str], confinement: Confinement) -> Iterator[list[str]]:
    profile = [_BASE, *[_NETWORK] * confinement.network]
    entries = confinement.outermost_first()
    # Paths go in as parameters, so that none can be read as part of the profile.
    numbers = {path: number for number, (path, _) in enumerate(entries)}
    for path, access in entries:
        profile.append(_RULES[access].format(f'(param "P{numbers[path]}")'))
    limited = (path for path, access in entries if access is not Access.WRITE)
    for folder in sorted({folder for path in limited for folder in path.parents}):
        if confinement.access(folder) is Access.WRITE:
            number = numbers.setdefault(folder, len(numbers))
            profile.append(f'(deny file-write-unlink (literal (param "P{number}")))')
    parameters = [word for path, n in numbers.items() for word in ("-D", f"P{n}={path}")]
    yield [program, "-p", "\n".join(profile), *parameters, *argv]
