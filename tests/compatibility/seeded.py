"""A recorded installation's secrets. They derive from one public seed, so none is committed."""

import base64
import hashlib

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

SEED = b"heartwood compatibility fixture"
KEY_NAME = "heartwood-fixture"


def secret(purpose):
    return hashlib.sha256(SEED + purpose.encode()).hexdigest()


def token(agent):
    return f"hw_{secret(agent)}"


def write_keys(folder):
    folder.mkdir(mode=0o700, parents=True)
    keys = {"audit.key": _signing_key(), "judge.key": secret("judge"), "secret.key": secret("web")}
    for name, key in keys.items():
        (folder / name).touch(mode=0o600)
        (folder / name).write_text(f"{key}\n")


def _signing_key():
    """Spelled out here, so that a change to the key file's format cannot go unnoticed."""
    private = bytes.fromhex(secret("audit"))
    public = Ed25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()
    key_id = hashlib.sha256(f"{KEY_NAME}\n\x01".encode() + public).hexdigest()[:8]
    return f"PRIVATE+KEY+{KEY_NAME}+{key_id}+{base64.b64encode(bytes([1]) + private).decode()}"
