"""Two papers' classifiers: a support vector machine on what a deep belief network has learnt."""

from torch import nn

from heartward_models.methods.base import BinaryClassifier, Labels, Matrix, parameters
from heartward_models.methods.svm import SupportVectors
from heartward_models.networks.autoencoder import SparseAutoencoder
from heartward_models.networks.belief import BeliefNetwork
from heartward_models.networks.training import run


@parameters
class BeliefMachine(BinaryClassifier):
    """A subclass gives `_network()`, and may refine its features."""

    C: float = 1.0
    sharpness: float = 0.03
    max_epochs: int = 100
    random_state: int | None = None

    stops_early = True

    def _fit(self, X: Matrix, y: Labels, validation: tuple[Matrix, Labels] | None = None) -> None:
        self.network_: BeliefNetwork = self._network().fit(X, y, validation=validation)
        self.features_ = self._refined(self.network_.top_layer(), X)
        machine = SupportVectors(C=self.C, sharpness=self.sharpness, random_state=self.random_state)
        self.machine_ = machine.fit(run(self.features_, X), y)

    def _refined(self, features: nn.Module, X: Matrix) -> nn.Module:
        return features

    def _probability(self, X: Matrix) -> Matrix:
        return self.machine_.predict_proba(run(self.features_, X))[:, 1]


class HDSAE(BeliefMachine):
    """From "H-DSAE: a hybrid technique to recognize heart disease": a deep belief network, then a sparse stacked
    autoencoder, then a support vector machine with the RBF kernel.

    Departures: the text gives neither its equations nor its settings, nor how the three are joined. We chain them in
    the order of the method's name. See also `BeliefNetwork`, `SparseAutoencoder` and `SupportVectors`.
    """

    def _network(self) -> BeliefNetwork:
        return BeliefNetwork(max_epochs=self.max_epochs, random_state=self.random_state)

    def _refined(self, features: nn.Module, X: Matrix) -> nn.Module:
        encoder = SparseAutoencoder(max_epochs=min(30, self.max_epochs), random_state=self.random_state)
        encoder.fit(run(features, X))
        return nn.Sequential(features, encoder.module_)


class OptimisedBeliefMachine(BeliefMachine):
    """ODBN-SVM, from "A novel mechanism to recognize heart disease by optimised deep belief network with SVM
    classification": a particle swarm sets the first weights, and reconstruction error sets the depth.

    Departures: the paper gives neither the swarm's objective nor the error at which to stop. Ours are reconstruction
    error and 0.03, with at most four layers. See also `BeliefNetwork` and `SupportVectors`.
    """

    def _network(self) -> BeliefNetwork:
        return BeliefNetwork(
            hidden=(32, 24, 16, 16),
            swarm_start=True,
            enough_error=0.03,
            max_epochs=self.max_epochs,
            random_state=self.random_state,
        )
