"""Made-up credentials, built at run time so that no scanner takes this repository for a leak."""

import random
import re
import string
import uuid
from pathlib import Path

_ALPHANUMERIC = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALPHANUMERIC,
    "b": _ALPHANUMERIC + "+/",
    "u": _ALPHANUMERIC + "-_",
    "h": "0123456789abcdef",
    "d": string.digits,
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + "234567",
}


def fill(template, seed=0):
    """⟨a36⟩ is 36 characters of alphabet `a`, ⟨uuid⟩ a UUID, ⏎ a line end, and ¦ is nothing."""
    chance = random.Random(f"{seed} {template}")

    def draw(part):
        if part[1] == "uuid":
            return str(uuid.UUID(int=chance.getrandbits(128), version=4))
        return "".join(chance.choices(_ALPHABETS[part[1][0]], k=int(part[1][1:])))

    return re.sub(r"⟨(\w+)⟩", draw, template).replace("⏎", "\n").replace("¦", "")


def api_key(seed=0):
    return fill("sk-ant-api03-⟨u93⟩AA", seed)


def github_token(seed=0):
    return fill("ghp_⟨a36⟩", seed)


def private_key(seed=0):
    edge = "-----{} RSA PRIV¦ATE KEY-----"
    return fill(f"{edge.format('BEGIN')}⏎{'⟨b64⟩⏎' * 6}⟨b22⟩==⏎{edge.format('END')}", seed)


def labelled(path, seed=0):
    """Each case of a labelled file: its text, and the credentials in it, which «» mark."""
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("## "):
            text = fill(line, seed)
            yield re.sub("[«»]", "", text), re.findall("«([^»]*)»", text)


def files_holding(folder, *values):
    wanted = [value.encode() for value in values]
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return [path for path in files if any(value in path.read_bytes() for value in wanted)]
