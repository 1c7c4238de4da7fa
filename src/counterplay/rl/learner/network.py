"""Action values from one hidden layer, fitted by double Q-learning with widened action gaps, and Adam."""

import numpy as np

from counterplay.rl.learner.replay import Transitions

DISCOUNT, _WIDENING = 0.9, 0.5
_RATE, _MOMENTUM, _SMOOTHING, _EPSILON = 2e-3, 0.9, 0.999, 1e-6
_UPDATES_A_TARGET, _SPREAD = 50, 0.1

Layers = tuple[np.ndarray, ...]
"""The weights and the biases of each layer in turn."""


def values_of(layers: Layers, inputs: np.ndarray) -> np.ndarray:
    return np.maximum(inputs @ layers[0] + layers[1], 0) @ layers[2] + layers[3]


class Network:
    def __init__(self, inputs: int, hidden: int, actions: int, rng: np.random.Generator) -> None:
        shapes = (inputs, hidden), (hidden,), (hidden, actions), (actions,)
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        # Each set of parameters is one array, so that a step of Adam is a few operations on it.
        self._flat, self._old, self._gradient, self._mean, self._square = np.zeros((5, ends[-1]), np.float32)
        self._layers, self._target, self._slopes = (
            tuple(part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True))
            for flat in (self._flat, self._old, self._gradient)
        )
        self._layers[0][:] = rng.normal(0, _SPREAD, shapes[0])
        self._layers[2][:] = rng.normal(0, 0.1 * hidden**-0.5, shapes[2])
        # Most inputs hardly vary, and would drown the few that do unless their means were taken off.
        self._centre = np.zeros(inputs, np.float32)
        self._updates = 0

    def layers(self) -> Layers:
        """For inputs as they come, with their means."""
        weights, biases, *output = self._layers
        return weights, biases - self._centre @ weights, *output

    def best(self, inputs: np.ndarray) -> np.ndarray:
        return values_of(self._layers, inputs - self._centre).argmax(axis=1)

    def learn(self, batch: Transitions) -> None:
        if self._updates % _UPDATES_A_TARGET == 0:
            self._old[:] = self._flat
        before = batch.before.astype(np.float32)
        self._centre += (before.mean(axis=0) - self._centre) / (self._updates + 1)
        rows, after = np.arange(len(before)), batch.after - self._centre
        best = values_of(self._layers, after).argmax(axis=1)
        targets = batch.reward + DISCOUNT * ~batch.terminated * values_of(self._target, after)[rows, best]
        # Waiting costs so little that errors would hide it, so the gap below the best action is widened.
        before -= self._centre
        old = values_of(self._target, before)
        targets -= _WIDENING * (old.max(axis=1) - old[rows, batch.action])
        self._differentiate(before, batch.action, targets)
        self._descend()

    def _differentiate(self, inputs: np.ndarray, actions: np.ndarray, targets: np.ndarray) -> None:
        """The gradient of the mean Huber loss."""
        layers, slopes, rows = self._layers, self._slopes, np.arange(len(actions))
        hidden = np.maximum(inputs @ layers[0] + layers[1], 0)
        values = hidden @ layers[2] + layers[3]
        errors = np.zeros_like(values)
        errors[rows, actions] = (values[rows, actions] - targets).clip(-1, 1) / len(rows)
        back = (errors @ layers[2].T) * (hidden > 0)
        np.matmul(inputs.T, back, out=slopes[0])
        slopes[1][:], slopes[2][:], slopes[3][:] = back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)

    def _descend(self) -> None:
        self._updates += 1
        # The offset keeps the moments of an unused input from decaying into slow subnormal numbers.
        gradient = self._gradient + 1e-15
        self._mean += (1 - _MOMENTUM) * (gradient - self._mean)
        self._square += (1 - _SMOOTHING) * (gradient * gradient - self._square)
        rate = _RATE * (1 - _SMOOTHING**self._updates) ** 0.5 / (1 - _MOMENTUM**self._updates)
        self._flat -= rate * self._mean / (np.sqrt(self._square) + _EPSILON)
