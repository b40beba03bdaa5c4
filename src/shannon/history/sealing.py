"""Authenticated encryption, and making sure that what was deleted has left the disk."""

import os
import time

from shannon.core.database import Database
from shannon.core.errors import UserError

_NONCE_BYTES = 12
_CHECKPOINT_ATTEMPTS = 3


def encrypt(key: bytes, plain: bytes, context: bytes) -> bytes:
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

    nonce = os.urandom(_NONCE_BYTES)
    return nonce + ChaCha20Poly1305(key).encrypt(nonce, plain, context)


def decrypt(key: bytes, sealed: bytes, context: bytes) -> bytes | None:
    """None for a wrong key, or data that was changed."""
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

    try:
        return ChaCha20Poly1305(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], context)
    except (InvalidTag, ValueError):
        return None


def erase_traces(database: Database) -> None:
    """Rewrite the file without its free space, and empty the write-ahead log."""
    with database.connection() as connection:
        connection.execute("VACUUM")
        for _ in range(_CHECKPOINT_ATTEMPTS):
            busy = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            if not busy:
                return
            time.sleep(0.2)
    raise UserError(
        f"The text is removed, but another program is reading {database.path}, whose log may "
        "still hold it.",
        fix="Close that program. The log is emptied when the last one does.",
    )
