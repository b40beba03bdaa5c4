"""A user with an empty home and one git project, who runs the real commands."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.claude_rig import run_claude

SHANNON = Path(sys.executable).with_name("shannon")
GIT_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Test"), ("EMAIL", "test@example.org"))
}


class User:
    def __init__(self, folder, home_name="home"):
        self.home = folder / home_name
        self.project = folder / "project"
        self.home.mkdir(parents=True, exist_ok=True)
        self.project.mkdir(exist_ok=True)
        # The whole environment of everything that a test starts.
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{SHANNON.parent}:/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHANNON_DAEMON": "0",
            "HF_HUB_OFFLINE": "1",
            **GIT_IDENTITY,
        }
        self.git("init", "-q", "-b", "main")

    @property
    def data(self):
        return self.home / ".local/share/shannon"

    def start(self, *command, stdin="", cwd=None, env=None, check=True):
        done = subprocess.run(
            [str(word) for word in command],
            input=stdin,
            cwd=cwd or self.project,
            env={**self.env, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback (most recent" not in done.stderr, done.stderr
        assert "This is a bug" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def run(self, *arguments, **options):
        """Run `shannon`. Pass `check=False` where it should fail."""
        return self.start(SHANNON, *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def batch(self, *arguments, lines, **options):
        stdin = "".join(json.dumps(line) + "\n" for line in lines)
        done = self.run(*arguments, "--batch", stdin=stdin, **options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def git(self, *arguments, **options):
        return self.start("git", *arguments, **options).stdout

    def write(self, path, text):
        """A relative path is in the project, and `~/` is the user's home."""
        path = str(path)
        file = self.home / path[2:] if path.startswith("~/") else self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def configure(self, toml):
        return self.write("~/.config/shannon/config.toml", toml)

    def payload(self, event, **fields):
        base = {"session_id": "session-1", "cwd": str(self.project), "hook_event_name": event}
        return json.dumps(base | fields)

    def hook(self, event, env=None, **fields):
        """Send one payload to `shannon hook`, and return its answer ({} for silence)."""
        return json.loads(
            self.run("hook", stdin=self.payload(event, **fields), env=env).stdout or "{}"
        )

    def claude(self, prompt, script=(), args=(), **options):
        """Run the real Claude Code in the project. Tests that do so use the `claude` fixture."""
        env = {**self.env, "SHANNON_DAEMON": "1", **options.pop("env", {})}
        cwd = options.pop("cwd", self.project)
        return run_claude(cwd, prompt, script, args, home=self.home, env=env, **options)

    def stop_daemon(self):
        if any(self.data.glob("run/*/daemon*.sock")):
            self.run("daemon", "stop")


def context_of(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def verdict_of(answer):
    return answer.get("hookSpecificOutput", {}).get("permissionDecision")


def reason_of(answer):
    specific = answer.get("hookSpecificOutput", {})
    return specific.get("permissionDecisionReason") or answer.get("reason", "")
