"""Policy files: JSON, with whole numbers for weights."""

import json
from typing import Any

import numpy as np

from counterplay._support.files import StrPath, read_document, write_text
from counterplay.errors import FileError
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.rl.learner.inputs import Inputs
from counterplay.rl.learner.network import Layers

FORMAT, VERSION = "counterplay-policy", 2
MAX_BYTES, MAX_RADIUS = 64 * 2**20, 15
_LAYERS = ("hidden", "middle", "output")
"""Version 2 added the middle layer, which a policy may lack, and `samples`."""
UNIT = 2.0**-14
"""Weights are multiples of this. Their sums are exact, so no choice depends on the batch or the BLAS."""


def save_policy(
    path: StrPath, inputs: Inputs, actions: tuple[str, ...], layers: Layers, samples: bool
) -> None:
    names = _LAYERS if len(layers) == 2 * len(_LAYERS) else _LAYERS[::2]
    keys = [f"{name}_{part}" for name in names for part in ("weights", "biases")]
    is_plain = names != _LAYERS and not samples
    document = {
        "format": FORMAT,
        "version": 1 if is_plain else VERSION,
        "types": inputs.types,
        "fields": inputs.fields,
        "radius": inputs.radius,
        "actions": actions,
        **({} if is_plain else {"samples": samples}),
        **{key: (each / UNIT).astype(int).tolist() for key, each in zip(keys, layers, strict=True)},
    }
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in document.items()
    )
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_policy(path: StrPath) -> tuple[Inputs, tuple[str, ...], Layers, bool]:
    document = read_document(path, "a saved policy", FORMAT, VERSION, oldest=1, max_bytes=MAX_BYTES)
    try:
        return _policy_of(document)
    except ValueError as error:
        raise FileError(f"{path} is a damaged policy: {error}") from None


def _policy_of(document: dict[str, Any]) -> tuple[Inputs, tuple[str, ...], Layers, bool]:
    types, fields, actions = (_names(document, key) for key in ("types", "fields", "actions"))
    radius, samples = document.get("radius"), document.get("samples", False)
    if type(radius) is not int or not 1 <= radius <= MAX_RADIUS:
        raise ValueError(f"radius is from 1 to {MAX_RADIUS}, not {radius!r}")
    if not (types and actions and set(actions) <= set(ACTIONS)):
        raise ValueError(f"it needs types, and actions from among {', '.join(ACTIONS)}")
    if type(samples) is not bool:
        raise ValueError(f"samples is true or false, not {samples!r}")
    inputs, layers = Inputs(types, fields, radius), list[np.ndarray]()
    has_middle = "middle_weights" in document or "middle_biases" in document
    for name in _LAYERS if has_middle else _LAYERS[::2]:
        listed = document.get(f"{name}_biases")
        width = len(actions) if name == "output" else len(listed) if isinstance(listed, list) else 0
        biases = _weights(document, f"{name}_biases", (width,))
        layers += (
            _weights(document, f"{name}_weights", (len(layers[-1]) if layers else inputs.size, width)),
            biases,
        )
    return inputs, actions, tuple(layers), samples


def _names(document: dict[str, Any], key: str) -> tuple[str, ...]:
    names = document.get(key)
    if not (isinstance(names, list) and all(isinstance(each, str) for each in names)):
        raise ValueError(f"{key} must be a list of names")
    return tuple(names)


def _weights(document: dict[str, Any], key: str, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.array(document.get(key))
    except ValueError:
        array = np.zeros(0)
    if array.shape != shape or array.dtype.kind != "i":
        raise ValueError(f"{key} must be whole numbers, in the shape {list(shape)}")
    return array * UNIT
