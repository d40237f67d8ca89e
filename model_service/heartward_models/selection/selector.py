"""Feature selectors that fit in a pipeline."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFE, SelectorMixin
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.utils.validation import check_is_fitted

from heartward_models.methods.base import Labels, Mask, Matrix, checked_with_labels, parameters, spread, subsample
from heartward_models.selection.fitness import Fitness, Objective
from heartward_models.selection.search import Search
from heartward_models.selection.swarms import SWARMS


class Selector(SelectorMixin, BaseEstimator):
    """A subclass gives `_choose(X, y)`. If that finds nothing worth keeping, everything is kept."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, labels = checked_with_labels(self, X, y)
        chosen: Mask = self._choose(table, (labels > 0).astype(np.int64)) if table.shape[1] > 1 else np.ones(1, bool)
        self.support_ = chosen if chosen.any() else ~chosen
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


@parameters
class SwarmSelector(Selector):
    """Searches for the subset on which nearest neighbours do best, as in the swarm-selection and IDLHICNet papers.

    The defaults are the swarm-selection paper's: 25 members, 50 iterations, and kappa as the objective under
    imbalance. Departures: neither paper defines its fitness, so ours is in `Fitness`. A table larger than `max_rows`
    is sampled. See `swarms` for each search.
    """

    swarm: str = "woa"
    population: int = 25
    iterations: int = 50
    objective: Objective = "auto"
    neighbours: int = 5
    max_rows: int = 2000
    random_state: int | None = None

    def fitness(self, X: Matrix, y: Labels) -> Fitness:
        rows = subsample(y, self.max_rows, np.random.default_rng(self.random_state))
        return Fitness(X[rows], y[rows], self.objective, self.neighbours, self.random_state)

    def search(self, fitness: Fitness) -> Search:
        shape = (self.population, fitness.width)
        SWARMS[self.swarm](search := Search(fitness, shape, self.iterations, np.random.default_rng(self.random_state)))
        return search

    def _choose(self, X: Matrix, y: Labels) -> Mask:
        search = self.search(fitness := self.fitness(X, y))
        self.fitness_, self.convergence_ = search.best_score, search.convergence
        self.objective_ = fitness.objective
        return search.best > 0


@parameters
class BaselineSelector(Selector):
    """The selectors that the papers compare with, none of whose settings they give.

    rfe: recursive elimination of half the features by logistic regression (IDLHICNet). lasso: the features that a
    cross-validated lasso keeps (IDLHICNet). trees: those of more than average importance to extra trees (ODBN-SVM).
    """

    kind: Literal["rfe", "lasso", "trees"] = "rfe"
    max_rows: int = 20_000
    random_state: int | None = None

    def _choose(self, X: Matrix, y: Labels) -> Mask:
        rows = subsample(y, self.max_rows, np.random.default_rng(self.random_state))
        X, y = (X[rows] - X.mean(axis=0)) / spread(X), y[rows]
        if self.kind == "rfe":
            return np.asarray(RFE(LogisticRegression(max_iter=500)).fit(X, y).support_)
        if self.kind == "lasso":
            return np.asarray(LassoCV(alphas=30, cv=min(5, len(y))).fit(X, y).coef_ != 0)
        trees = ExtraTreesClassifier(min_samples_leaf=5, random_state=self.random_state).fit(X, y)
        return np.asarray(trees.feature_importances_ > 1 / X.shape[1])
