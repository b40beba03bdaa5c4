"""Headless Chromium with a profile of its own, driven over a pipe by the DevTools protocol."""

import json
import subprocess
from contextlib import contextmanager
from itertools import count

from tests.support.needs import need_program

# Chromium reads commands from descriptor 3 and answers on 4. No name resolves.
_START = (
    'exec "$0" --headless --no-sandbox --disable-gpu --remote-debugging-pipe --no-first-run '
    '--disable-background-networking --host-resolver-rules="MAP * ~NOTFOUND" '
    '--user-data-dir="$1" about:blank 3<&0 4>&1 >/dev/null 2>&1'
)


class Page:
    def __init__(self, process):
        self.events = []
        self._process, self._ids, self._unread, self._session = process, count(1), b"", {}
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        message = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != message["id"]:
            pass
        return reply["result"]

    def visit(self, path):
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression):
        return self.send("Runtime.evaluate", expression=expression, returnByValue=True)[
            "result"
        ].get("value")

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self._process.stdout.read1()
            assert chunk, "Chromium ended"
            self._unread += chunk
        raw, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(raw))
        return self.events[-1]


@contextmanager
def browser(user):
    command = [
        "timeout",
        "120",
        "sh",
        "-c",
        _START,
        need_program("chromium"),
        user.home / "profile",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=user.env, **pipes) as process:
        try:
            yield Page(process)
        finally:
            process.terminate()
