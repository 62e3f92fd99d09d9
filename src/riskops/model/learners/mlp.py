"""scikit-learn's multilayer perceptron, stored as its weights."""

import json
from typing import Self

import numpy as np
from sklearn.neural_network import MLPClassifier

from riskops.core.arrays import Floats
from riskops.model.learners.early_stopping import EarlyStopping
from riskops.model.learners.interface import Fitted, Hyperparameters, Learner
from riskops.model.matrix import Design
from riskops.model.preprocessor import InputRequirements

_PATIENCE = 5
_STEPS_PER_EPOCH = 40


class Network(Fitted):
    def __init__(self, weights: list[Floats], biases: list[Floats], typical: Floats) -> None:
        self.weights = [np.array(layer, dtype=float) for layer in weights]
        self.biases = [np.array(layer, dtype=float) for layer in biases]
        self.typical = np.array(typical)

    def _layers(self, design: Design) -> list[Floats]:
        """What goes into each layer's rectifier. The last layer has none."""
        layers = [design @ self.weights[0] + self.biases[0]]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            layers.append(np.maximum(layers[-1], 0) @ weights + biases)
        return layers

    def margin(self, design: Design) -> Floats:
        return self._layers(design)[-1][:, 0]

    def contributions(self, design: Design) -> Floats:
        """DeepLIFT against the mean training row: an approximation of SHAP that adds up exactly.

        Shrikumar et al., ICML 2017.
        """
        layers, reference_layers = self._layers(design), self._layers(self.typical[None])
        effect = np.ones_like(layers[-1])
        for weights, own, base in zip(
            self.weights[:0:-1], layers[-2::-1], reference_layers[-2::-1], strict=True
        ):
            change = np.maximum(own, 0) - np.maximum(base, 0)
            multiplier = np.divide(change, own - base, np.zeros_like(own), where=own != base)
            effect = (effect @ weights.T) * multiplier
        return np.asarray((design - self.typical) * (effect @ self.weights[0].T))

    def dump(self) -> bytes:
        arrays = {"weights": self.weights, "biases": self.biases, "typical": self.typical}
        return json.dumps(arrays, default=np.ndarray.tolist).encode()

    @classmethod
    def load(cls, content: bytes) -> Self:
        return cls(**json.loads(content))


class MultilayerPerceptron(Learner):
    requirements = InputRequirements(one_hot=True, imputed=True, scaled=True)
    fitted = Network

    def fit(self, hyperparams: Hyperparameters, rounds: int | None = None) -> Network:
        design, loss = self.train.design.astype(np.float32), self.train.loss
        weight, rows = loss.weight / loss.weight.mean(), design.shape[0]
        typical = np.asarray(design.T @ weight / rows)
        batch = int(min(max(rows // _STEPS_PER_EPOCH, 16), 512, rows))
        model = MLPClassifier(
            (int(hyperparams["units"]),) * int(hyperparams["layers"]),
            # scikit-learn divides the penalty by the batch size; this `alpha` is per row.
            alpha=hyperparams["alpha"] * batch,
            learning_rate_init=hyperparams["learning_rate"],
            batch_size=batch,
            random_state=np.random.RandomState(self.seed),
        )
        stopping = self.valid and EarlyStopping(self.valid.loss, _PATIENCE)
        for epoch in range(1, int(min(hyperparams["epochs"], rounds or np.inf)) + 1):
            model.partial_fit(design, loss.event, weight, classes=[False, True])
            network = Network(model.coefs_, model.intercepts_, typical)
            stop = (
                self.valid
                and stopping
                and stopping.should_stop(epoch, network.margin(self.valid.design))
            )
            if not stopping or stopping.rounds == epoch:
                best = network
            if stop:
                break
        best.rounds = stopping.rounds if stopping else None
        return best


LEARNER = MultilayerPerceptron
