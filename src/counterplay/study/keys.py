"""The secret that seals a study's labels, kept outside the study's folder."""

import os
from pathlib import Path

import platformdirs
from cryptography.fernet import Fernet, InvalidToken

from counterplay._support.files import read_text
from counterplay.errors import FileError
from counterplay.study.errors import StudyError
from counterplay.study.store import sha256


def new_key() -> str:
    return Fernet.generate_key().decode()


def fingerprint(key: str) -> str:
    return sha256(key)[:32]


def default_path(key_fingerprint: str) -> Path:
    folder = os.environ.get("COUNTERPLAY_KEYS") or platformdirs.user_data_path("counterplay") / "keys"
    return Path(folder, f"{key_fingerprint}.key")


def write_key(path: Path, key: str, study_folder: Path) -> None:
    if path.resolve().is_relative_to(study_folder.resolve()):
        raise StudyError(f"the key {path} must be kept outside the study's folder: choose a file with --key")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(f"{key}\n")
    except OSError as error:
        raise FileError(f"cannot write the key {path}: {error.strerror}") from error


def read_key(path: Path, key_fingerprint: str) -> str:
    if not path.is_file():
        raise StudyError(f"the study's key is not at {path}: name its file with --key")
    key = read_text(path, max_bytes=1000).strip()
    if fingerprint(key) != key_fingerprint:
        raise StudyError(f"{path} is not this study's key")
    return key


def encrypt(key: str, text: str) -> str:
    return Fernet(key).encrypt(text.encode()).decode()


def decrypt(key: str, path: Path) -> bytes:
    try:
        return Fernet(key).decrypt(read_text(path).strip())
    except (InvalidToken, ValueError):
        raise StudyError(f"{path} was changed, and cannot be decrypted") from None
