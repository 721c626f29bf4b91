"""Ed25519 keys and signatures in the C2SP signed-note format, https://c2sp.org/signed-note."""

import base64
import hashlib
import re
import secrets
from dataclasses import dataclass, field
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from audit.proof.faults import Fault

ED25519 = b"\x01"
KEY_BYTES = 32
KEY_ID_BYTES = 4
PRIVATE_PREFIX = "PRIVATE+KEY+"

KEY = re.compile(r"([!-*,-~]+)\+([0-9a-f]{8})\+(\S+)")
SIGNATURE_LINE = re.compile(r"— ([^\s+]+) (\S+)")
NOT_ALLOWED_IN_A_NOTE = re.compile(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]")


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes | None:
    """Accepts only the canonical spelling, so that no character can change unnoticed."""
    try:
        data = base64.b64decode(text, validate=True)
    except ValueError:
        return None
    return data if to_base64(data) == text else None


@dataclass(frozen=True)
class VerifierKey:
    name: str
    public_bytes: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        if text.strip().startswith(PRIVATE_PREFIX):
            raise Fault("That is the private signing key. Use the key that audit_key prints.")
        if parts := _split_key(text):
            name, key_id, material = parts
            if (key := cls(name, material)).id == key_id:
                return key
        raise Fault("The key is not a verifier key. Give the whole line that audit_key prints.")

    @property
    def id(self) -> bytes:
        named = self.name.encode() + b"\n" + ED25519 + self.public_bytes
        return hashlib.sha256(named).digest()[:KEY_ID_BYTES]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{to_base64(ED25519 + self.public_bytes)}"

    def open(self, note: str, *, called: str) -> str:
        """Return the text that this key signed. Other keys' signatures are ignored."""
        text, signatures = split_note(note, called=called)
        ours = [
            signature[KEY_ID_BYTES:]
            for name, signature in signatures
            if name == self.name and signature.startswith(self.id)
        ]
        if not ours:
            raise Fault(f"{called} is not signed by the key {self.name}+{self.id.hex()}.")
        try:
            for signature in ours:
                Ed25519PublicKey.from_public_bytes(self.public_bytes).verify(
                    signature, text.encode()
                )
        except InvalidSignature:
            raise Fault(f"{called} does not match its signature.") from None
        return text


@dataclass(frozen=True)
class SigningKey:
    name: str
    seed: bytes = field(repr=False)

    @classmethod
    def generate(cls, name: str) -> Self:
        return cls(name, secrets.token_bytes(KEY_BYTES))

    @classmethod
    def parse(cls, text: str) -> Self:
        if parts := _split_key(text.removeprefix(PRIVATE_PREFIX)):
            name, key_id, material = parts
            if (key := cls(name, material)).verifier.id == key_id:
                return key
        raise Fault("The signing key is damaged.")

    @property
    def verifier(self) -> VerifierKey:
        public_key = Ed25519PrivateKey.from_private_bytes(self.seed).public_key()
        return VerifierKey(self.name, public_key.public_bytes_raw())

    def reveal(self) -> str:
        material = to_base64(ED25519 + self.seed)
        return f"{PRIVATE_PREFIX}{self.name}+{self.verifier.id.hex()}+{material}"

    def sign(self, text: str) -> str:
        signature = Ed25519PrivateKey.from_private_bytes(self.seed).sign(text.encode())
        return f"{text}\n— {self.name} {to_base64(self.verifier.id + signature)}\n"


def split_note(note: str, *, called: str) -> tuple[str, list[tuple[str, bytes]]]:
    """Return a note's text, and each signature with its key's name. Nothing is verified yet."""
    malformed = Fault(f"{called} is not a signed note.")
    text, blank_line, block = note.rpartition("\n\n")
    if not blank_line or not block.endswith("\n") or NOT_ALLOWED_IN_A_NOTE.search(note):
        raise malformed
    signatures = []
    for line in block[:-1].split("\n"):
        match = SIGNATURE_LINE.fullmatch(line)
        if not match or len(signature := from_base64(match[2]) or b"") <= KEY_ID_BYTES:
            raise malformed
        signatures.append((match[1], signature))
    return text + "\n", signatures


def _split_key(text: str) -> tuple[str, bytes, bytes] | None:
    match = KEY.fullmatch(text.strip())
    if not match or not (material := from_base64(match[3])):
        return None
    if material[:1] != ED25519 or len(material) != 1 + KEY_BYTES:
        return None
    return match[1], bytes.fromhex(match[2]), material[1:]
