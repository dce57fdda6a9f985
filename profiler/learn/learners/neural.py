"""A feed-forward network, trained by PyTorch."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler
from threadpoolctl import ThreadpoolController

from profiler.errors import ProfilerError
from profiler.extras import needing
from profiler.form import Array, Scorer
from profiler.learn.forms import Layers, Linear
from profiler.learn.learner import Learner, Lesson, validation_split
from profiler.learn.matrices import dense

with needing("torch", purpose="the neural learner"):
    import torch
    from torch import Tensor, nn


class NeuralLearner(Learner):
    """ReLU layers of the ``hidden`` sizes, trained by AdamW on standardised features.

    ``wide`` joins the inputs to the last hidden layer. A ``validation`` share of the rows is held
    back: training stops after ``patience`` epochs with no gain on it, and the best epoch is kept.
    With ``validation = 0`` all ``epochs`` are run.
    """

    def __init__(
        self,
        hidden: Sequence[int] = (64, 32),
        batch_norm: bool = False,
        dropout: float = 0.0,
        wide: bool = False,
        epochs: int = 200,
        batch_size: int = 128,
        learning_rate: float = 0.003,
        weight_decay: float = 0.0,
        validation: float = 0.1,
        patience: int = 10,
    ) -> None:
        self.hidden = hidden
        self.batch_norm = batch_norm
        self.dropout = dropout
        self.wide = wide
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.validation = validation
        self.patience = patience

    def learn(self, features: Any, lesson: Lesson) -> Scorer:
        self._check_options()
        # With several threads, the result would depend on the number of cores. OpenMP's limit
        # belongs to the calling thread, where `torch.set_num_threads` changes the whole process.
        torch.get_num_threads()  # On a thread's first call, torch resets that thread's limit.
        with ThreadpoolController().select(user_api="openmp").limit(limits=1):
            return self._learn(features, lesson)

    def _learn(self, features: Any, lesson: Lesson) -> Scorer:
        rows = dense(features, np.float32)
        if not np.isfinite(rows).all():
            raise ProfilerError("a network cannot read missing values; impute them in a view")
        scaler = StandardScaler().fit(rows)
        centre, unit = (0.0, 1.0) if lesson.classes else (lesson.y.mean(), lesson.y.std() or 1.0)
        sizes = [rows.shape[1], *self.hidden, lesson.width]
        network = Network(sizes, self.batch_norm, self.dropout, self.wide, lesson.seed)
        history = self._train(network, scaler.transform(rows), (lesson.y - centre) / unit, lesson)

        layers, skip = network.export()
        shift, scale = -scaler.mean_ / scaler.scale_, 1 / scaler.scale_
        layers[0] = _with_input_scaling(layers[0], scale, shift)
        layers[-1] = _with_output_scaling(layers[-1], unit, centre)
        return Layers(
            layers,
            None
            if skip is None
            else _with_output_scaling(_with_input_scaling(skip, scale, shift), unit, 0.0),
            {name: [float(loss * unit**2) for loss in losses] for name, losses in history.items()},
        )

    def _check_options(self) -> None:
        if min(*self.hidden, self.epochs, self.patience, self.batch_size - 1) < 1:
            raise ProfilerError("hidden, epochs and patience must be from 1 up, batch_size from 2")
        for name, share in (("dropout", self.dropout), ("validation", self.validation)):
            if not 0 <= share < 1:
                raise ProfilerError(f"{name} must be from 0 to below 1; got {share!r}")

    def _train(
        self, network: "Network", rows: Array, targets: Array, lesson: Lesson
    ) -> dict[str, list[float]]:
        x, y, weights = (
            torch.tensor(one, dtype=torch.float32)
            for one in (rows, targets, lesson.weights / lesson.weights.mean())
        )
        train, held = map(torch.from_numpy, validation_split(lesson, self.validation))
        optimizer = torch.optim.AdamW(
            network.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )

        def loss_on(some: Tensor) -> Tensor:
            return (_losses(network(x[some]), y[some], lesson.classes) * weights[some]).mean()

        def train_step(batch: Tensor) -> float:
            optimizer.zero_grad()
            loss = loss_on(batch)
            torch.autograd.backward(loss)
            optimizer.step()
            return loss.item()

        training: list[float] = []
        validation: list[float] = []
        best = network.state_dict()
        for epoch in range(self.epochs):
            network.train()
            shuffled = train[torch.randperm(len(train), generator=network.generator)]
            # Batches are of equal size, because batch norm fails on a last batch of one row.
            batches = shuffled.tensor_split(max(1, len(train) // self.batch_size))
            training.append(float(np.mean([train_step(batch) for batch in batches])))
            if not np.isfinite(training[-1]):
                raise ProfilerError("the network diverged; lower its learning_rate")
            network.eval()
            if len(held):
                with torch.no_grad():
                    validation.append(loss_on(held).item())
                waited = epoch - np.argmin(validation)
                if not waited:
                    best = deepcopy(network.state_dict())
                elif waited >= self.patience:
                    break
        network.load_state_dict(best)
        return {"training": training} | ({"validation": validation} if validation else {})


class Network(nn.Module):
    """A multilayer perceptron with its own random generator, as all threads share torch's."""

    def __init__(
        self, sizes: Sequence[int], batch_norm: bool, dropout: float, wide: bool, seed: int
    ) -> None:
        super().__init__()
        self.generator = torch.Generator().manual_seed(seed)
        self.dropout = dropout
        self.layers = nn.ModuleList(self._linear(*shape) for shape in pairwise(sizes))
        self.norms = nn.ModuleList(
            nn.BatchNorm1d(size) if batch_norm else nn.Identity() for size in sizes[1:-1]
        )
        self.skip = self._linear(sizes[0], sizes[-1]) if wide else None

    def _linear(self, inputs: int, outputs: int) -> nn.Linear:
        layer = nn.Linear(inputs, outputs, device="meta").to_empty(device="cpu")
        nn.init.xavier_uniform_(layer.weight, generator=self.generator)
        nn.init.zeros_(layer.bias)
        return layer

    def forward(self, rows: Tensor) -> Tensor:
        *inner, last = self.layers
        hidden = rows
        for layer, norm in zip(inner, self.norms, strict=True):
            hidden = norm(layer(hidden)).relu()
            if self.training and self.dropout:
                kept = torch.rand(hidden.shape, generator=self.generator) >= self.dropout
                hidden = hidden * kept / (1 - self.dropout)
        output: Tensor = last(hidden)
        return output if self.skip is None else output + self.skip(rows)

    def export(self) -> tuple[list[Linear], Linear | None]:
        """The layers with batch norm folded in, and the wide path."""
        layers = [_export(layer) for layer in self.layers]
        for position, norm in enumerate(self.norms):
            if isinstance(norm, nn.BatchNorm1d):
                scale = _array(norm.weight) / np.sqrt(_array(norm.running_var) + norm.eps)
                shift = _array(norm.bias) - _array(norm.running_mean) * scale
                layers[position] = _with_output_scaling(layers[position], scale, shift)
        return layers, None if self.skip is None else _export(self.skip)


def _losses(scores: Tensor, y: Tensor, classes: int) -> Tensor:
    if classes > 2:
        return nn.functional.cross_entropy(scores, y.long(), reduction="none")
    if classes:
        return nn.functional.binary_cross_entropy_with_logits(scores[:, 0], y, reduction="none")
    return (scores[:, 0] - y).square()


def _array(tensor: Any) -> Array:
    return np.array(tensor.detach().numpy(), np.float64)


def _export(layer: nn.Module) -> Linear:
    return Linear(_array(layer.weight).T, _array(layer.bias))


def _with_input_scaling(layer: Linear, scale: Array, shift: Array) -> Linear:
    """The layer that does what ``layer`` does to ``rows * scale + shift``."""
    return Linear(layer.weights * scale[:, None], layer.bias + shift @ layer.weights)


def _with_output_scaling(layer: Linear, scale: Array | float, shift: Array | float) -> Linear:
    """The layer whose output is that of ``layer``, times ``scale``, plus ``shift``."""
    return Linear(layer.weights * scale, layer.bias * scale + shift)
