"""Whether recall is by meaning or by words only."""

import os
from collections.abc import Iterator

from shannon.cli.checks import Finding
from shannon.core.config import load_config
from shannon.core.errors import UserError
from shannon.core.paths import shorten
from shannon.core.project import find_project
from shannon.memory.recall.model import find_model, why_missing


def check(fix: bool) -> Iterator[Finding]:
    config = load_config(find_project())
    if (files := find_model(config, os.environ)) is None:
        missing = why_missing(config)
        misnamed = config.flag("recall.meaning") and config.text("recall.model")
        yield Finding("fault" if misnamed else "note", "recall", missing.problem, missing.fix)
        return
    from shannon.memory.recall.encoder import Encoder

    try:
        Encoder(files)
    except UserError as error:
        yield Finding("fault", "recall", error.problem, error.fix)
    else:
        yield Finding("ok", "recall", f"By words and by meaning ({shorten(files.folder)}).")
