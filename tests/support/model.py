"""The embedding model, which `make test` fetches into the checkout's cache."""

from pathlib import Path

from shannon.core.config import Config
from shannon.memory.recall.model import find_model
from tests.support.needs import need

HF_HOME = Path(__file__).parents[2] / ".cache/huggingface"


def model_files():
    files = find_model(Config(), {"HF_HOME": str(HF_HOME)})
    need(files, "the embedding model is not fetched: `make model` does that")
    return files


def give_model(user):
    """Put the model where the hub's client would have, for this process and for commands."""
    model_files()
    cache = user.home / ".cache/huggingface"
    cache.parent.mkdir(exist_ok=True)
    cache.symlink_to(HF_HOME)
