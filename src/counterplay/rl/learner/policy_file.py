"""Policy files: JSON, with whole numbers for weights."""

import json
from typing import Any

import numpy as np

from counterplay._support.files import StrPath, read_document, write_text
from counterplay.errors import FileError
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.rl.learner.inputs import Inputs
from counterplay.rl.learner.network import Layers

FORMAT, VERSION = "counterplay-policy", 1
MAX_BYTES, MAX_RADIUS = 64 * 2**20, 15
_LAYERS = ("hidden_weights", "hidden_biases", "output_weights", "output_biases")
UNIT = 2.0**-14
"""Weights are multiples of this. Their sums are exact, so no choice depends on the batch or the BLAS."""


def save_policy(path: StrPath, inputs: Inputs, actions: tuple[str, ...], layers: Layers) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "types": inputs.types,
        "fields": inputs.fields,
        "radius": inputs.radius,
        "actions": actions,
        **{name: (each / UNIT).astype(int).tolist() for name, each in zip(_LAYERS, layers, strict=True)},
    }
    lines = (
        f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in document.items()
    )
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def read_policy(path: StrPath) -> tuple[Inputs, tuple[str, ...], Layers]:
    document = read_document(path, "a saved policy", FORMAT, VERSION, max_bytes=MAX_BYTES)
    try:
        return _policy_of(document)
    except ValueError as error:
        raise FileError(f"{path} is a damaged policy: {error}") from None


def _policy_of(document: dict[str, Any]) -> tuple[Inputs, tuple[str, ...], Layers]:
    types, fields, actions = (_names(document, key) for key in ("types", "fields", "actions"))
    radius, biases = document.get("radius"), document.get("hidden_biases")
    if type(radius) is not int or not 1 <= radius <= MAX_RADIUS:
        raise ValueError(f"radius is from 1 to {MAX_RADIUS}, not {radius!r}")
    if not (types and actions and set(actions) <= set(ACTIONS)):
        raise ValueError(f"it needs types, and actions from among {', '.join(ACTIONS)}")
    inputs, hidden = Inputs(types, fields, radius), len(biases) if isinstance(biases, list) else 0
    shapes = {1: (hidden,), 0: (inputs.size, hidden), 2: (hidden, len(actions)), 3: (len(actions),)}
    layers = {place: _weights(document, _LAYERS[place], shape) for place, shape in shapes.items()}
    return inputs, actions, tuple(layers[place] for place in sorted(layers))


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
