"""Argon2id, away from the event loop and a few at a time."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor

from argon2.low_level import Type, hash_secret_raw

from ensue.core.errors import Invalid, Throttled
from ensue.core.keyring import Keyring

SHORTEST, LONGEST = 12, 256
_PASSES, _MEMORY_KB = 2, 19_456
_AT_ONCE, _MOST_WAITING = 2, 64


def check_new(password: str, email: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise Invalid(f"A password must have from {SHORTEST} to {LONGEST} characters.")
    if password.strip().lower() == email or len(set(password)) < 4:
        raise Invalid("This password is too easy to guess.")


class Hasher:
    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring
        self._threads = ThreadPoolExecutor(_AT_ONCE, "ensue-passwords")
        self._waiting = 0

    async def hash(self, email: str, password: str) -> str:
        """The salt comes from the address and the secret key.

        So a sign-in costs one hash whether the address is in no workspace or in many, and the database alone is not
        enough to test a guess.
        """
        if self._waiting >= _MOST_WAITING:
            raise Throttled("Too many people are signing in just now. Try again in a moment.", 2)
        salt = self._keyring.derive("password salt", email)
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, _hash, password, salt)
        finally:
            self._waiting -= 1


def _hash(password: str, salt: bytes) -> str:
    secret = unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
    raw = hash_secret_raw(secret, salt, _PASSES, _MEMORY_KB, parallelism=1, hash_len=32, type=Type.ID)
    return f"argon2id m={_MEMORY_KB} t={_PASSES} {raw.hex()}"
