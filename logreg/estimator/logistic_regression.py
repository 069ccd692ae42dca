"""`LogisticRegression`, the public scikit-learn estimator."""

from copy import copy
from dataclasses import replace
from itertools import compress
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, log_softmax, ndtri
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from logreg.errors import DataError
from logreg.estimator.assessment import evaluate_fit
from logreg.estimator.hyperparameters import (
    EXACT_FIT_PARAMETERS,
    Hyperparameters,
    validate_hyperparameter,
    validate_range,
    warn_about_ignored_parameters,
)
from logreg.estimator.inference import (
    FisherInformation,
    FitStatistics,
    compute_fit_statistics,
    compute_log_odds,
    compute_wald_table,
    get_coefficient_names,
    to_reported_coefficients,
)
from logreg.estimator.input_validation import select_complete_rows, validate_inputs
from logreg.estimator.metrics import compute_objectives
from logreg.estimator.rounding import convert_to_original_units
from logreg.estimator.target_encoding import (
    EncodedTarget,
    choose_classes,
    choose_family,
    is_all_numeric,
    resolve_class_weight,
    validate_sample_weight,
)
from logreg.estimator.term_tests import compute_term_tests
from logreg.estimator.terms import can_be_centred
from logreg.estimator.training import EncodedRows, InitSizeError, make_problem, train_model
from logreg.formatting import format_label, format_list
from logreg.limits import MAX_COLUMNS
from logreg.trainer.kernels.blocks import use_thread_pool
from logreg.trainer.multiclass import predict_probabilities
from logreg.trainer.problem import Family, Problem, build_weight_layout, flatten_score_matrix
from logreg.trainer.state import History


class LogisticRegression(ClassifierMixin, BaseEstimator):
    """Binary, softmax or ordinal logistic regression that keeps the history of its training.

    It minimises mean log loss + l1·‖w‖₁ + l2/2·‖w‖² over the weights as trained; intercepts are free.
    `X` is a pandas, polars or pyarrow table, which may have text columns, an array or a SciPy sparse matrix.
    `notes_` names the rows and columns that `fit` excludes, and invalid input raises `DataError`.
    """

    def __init__(
        self,
        *,
        family: str = "auto",
        optimizer: str = "newton",
        batch_size: int | None = None,
        learning_rate: float = 0.1,
        decay: float = 1.0,
        momentum: float = 0.9,
        epochs: int = 100,
        tolerance: float = 0.0,
        target_cost: float = 0.0,
        init: Any = "zeros",
        seed: int = 0,
        standardize: bool = True,
        degree: int = 1,
        interactions: Any = None,
        dropped: Any = None,
        baselines: Any = None,
        l1: float = 0.0,
        l2: float = 0.0,
        firth: bool = False,
        class_weight: str | dict[Any, float] | None = None,
        classes: Any = None,
        threshold: float = 0.5,
    ) -> None:
        self.family = family
        self.optimizer = optimizer
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.decay = decay
        self.momentum = momentum
        self.epochs = epochs
        self.tolerance = tolerance
        self.target_cost = target_cost
        self.init = init
        self.seed = seed
        self.standardize = standardize
        self.degree = degree
        self.interactions = interactions
        self.dropped = dropped
        self.baselines = baselines
        self.l1 = l1
        self.l2 = l2
        self.firth = firth
        self.class_weight = class_weight
        self.classes = classes
        self.threshold = threshold

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. `sample_weight` is a frequency weight: 3 counts as three identical rows."""
        settings = Hyperparameters.from_estimator(self)
        warn_about_ignored_parameters(self)
        return self._fit(X, y, sample_weight, settings, should_centre=settings.is_maximum_likelihood)

    def _fit(self, X: Any, y: Any, sample_weight: Any, settings: Hyperparameters, should_centre: bool) -> Self:
        """Fit with validated settings. Centred products are more accurate, but need all their lower-order terms."""
        notes: list[str] = []
        data = validate_inputs(X, y, sample_weight, settings, should_centre, notes)
        classes = choose_classes(data.target, self.classes, settings.family == "ordinal", notes)
        family, moments = choose_family(settings.family, classes), data.encoder.units
        if settings.firth and family != Family.BINARY:
            raise DataError("firth is True, which needs a binary model of two classes. Use an l2 penalty instead.")
        settings = replace(settings, class_weight=resolve_class_weight(settings.class_weight, classes))
        rows = EncodedRows(family, len(classes), data.terms, data.target.to_class_indices(classes), data.counts)
        with use_thread_pool(max(rows.X.shape) * (1 + rows.X.shape[1]) * (len(classes) - 1)):
            training = train_model(settings, rows, moments)
            encoder = data.encoder.select_terms(training.term_mask, training.units)
            if encoder.origin and not can_be_centred(encoder.terms):
                return self._fit(X, y, sample_weight, settings, should_centre=False)
            assessment = evaluate_fit(training, settings, encoder, moments.scale[training.term_mask])
        if not training.term_mask.any():
            raise DataError("Every term is constant. Add a column or an interaction that varies.")
        if collinear := [term.name for term in compress(data.encoder.terms, ~training.term_mask)]:
            notes.append(f"Left out as collinear with earlier columns: {format_list(collinear, MAX_COLUMNS)}.")

        self.settings_, self.encoder_, self.family_ = settings, encoder, family.name.lower()
        self.order_ = np.array(classes) if is_all_numeric(classes) else np.fromiter(classes, object)
        self._class_permutation = np.argsort(classes if is_all_numeric(classes) else [str(label) for label in classes])
        self.classes_ = self.order_[self._class_permutation]
        self.class_counts_ = np.bincount(rows.y, None if sample_weight is None else rows.counts)
        self.n_rows_ = self.class_counts_.sum().item()
        self.feature_names_, self.n_features_in_ = [term.name for term in encoder.terms], len(encoder.columns)
        self.history_, self.weights_ = training.history, training.history.weights[-1]
        self.log_likelihood_ = -float(assessment.cost) * self.n_rows_
        self._term_sizes = np.hypot(*moments.select(training.term_mask))
        self.converged_, self.separation_ = assessment.converged, assessment.separation
        self.notes_ = [*notes, assessment.note] if assessment.note else notes
        self._input_notes, self.has_sample_weight_ = notes, bool((rows.counts != 1).any())
        self._family, self._information, self._unbounded = family, assessment.information, assessment.unbounded
        return self

    def scores(self, X: Any) -> np.ndarray:
        """Return the linear scores (rows, scores), in the order of `order_`."""
        return self._require_fitted().encoder_.compute_scores(X, self.to_score_matrix(self.weights_)).T

    def probabilities(self, X: Any) -> np.ndarray:
        """Return the probabilities (rows, classes), in the order of `order_`."""
        return predict_probabilities(int(self._require_fitted()._family), self.scores(X).T)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities (rows, classes), in the order of `classes_`."""
        probabilities, is_sorted = self.probabilities(X), (np.diff(self._class_permutation) > 0).all()
        return probabilities if is_sorted else probabilities[:, self._class_permutation]

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Return the logarithm of `predict_proba`, computed from the scores so that it does not underflow."""
        scores = self.scores(X)
        if self._family == Family.SOFTMAX:
            return log_softmax(scores, axis=1)[:, self._class_permutation]
        # P(y = k) = σ(a) − σ(b) = σ(a) · σ(−b) · (1 − exp(b − a)), for the scores a > b on either side of class k.
        padded = np.pad(scores, [(0, 0), (1, 1)], constant_values=(np.inf, -np.inf))
        a, b = padded[:, :-1], padded[:, 1:]
        with np.errstate(divide="ignore"):  # equal cut points give a probability of exactly 0
            return (log_expit(a) + log_expit(-b) + np.log(-np.expm1(b - a)))[:, self._class_permutation]

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log odds of `classes_[1]` for two classes, and otherwise scores (rows, classes)."""
        if len(self._require_fitted().order_) == 2:
            log_odds = compute_log_odds(self.scores(X).T)
            return log_odds if self._class_permutation[1] == 1 else -log_odds
        if self._family == Family.ORDINAL:
            return np.log(np.maximum(self.predict_proba(X), np.finfo(float).tiny))
        return self.scores(X)[:, self._class_permutation]

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class. For two classes, the last of `order_` must exceed `threshold`."""
        probabilities = self.probabilities(X)
        if len(self.order_) == 2:
            return self.order_[(probabilities[:, 1] > validate_hyperparameter("threshold", self.threshold)).astype(int)]
        return self.order_[probabilities.argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the rows that have a label."""
        predicted = pd.Index(self._require_fitted().order_).get_indexer(self.predict(X))
        target = EncodedTarget.from_input(y, len(predicted))
        counts = validate_sample_weight(sample_weight, len(predicted)) * (target.codes >= 0)
        if not counts.any():
            raise DataError("No row has a label. Give at least one.")
        actual = target.find_indices(self.order_.tolist())
        if (actual[counts > 0] < 0).all():
            raise DataError(f"None of the labels is among the classes {format_list(self.order_.tolist())}. Give those.")
        return float(np.average(actual == predicted, weights=counts))

    def predict_interval(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """Return the positive class's `probability`, with the `low` and `high` ends of its Wald interval."""
        if len(self._require_fitted().order_) > 2:
            raise DataError("predict_interval needs a model of two classes. Set one class against the rest.")
        z = ndtri(0.5 + validate_range("level", level, float, 1e-9, 1 - 1e-9) / 2)
        score, information = compute_log_odds(self.scores(X).T), self._information
        margin = (
            z * information.compute_standard_errors(information.build_log_odds_contrasts(X)) if information else np.nan
        )
        table = {"probability": expit(score), "low": expit(score - margin), "high": expit(score + margin)}
        return pd.DataFrame(table, X.index if isinstance(X, pd.DataFrame) else None)

    def summary(self) -> pd.DataFrame:
        """Return the coefficient table in the original units. Invalid standard errors and odds ratios are NaN."""
        coef = to_reported_coefficients(
            self.to_score_matrix(self._require_fitted().weights_, original_units=True), self._family
        )
        information = self._information
        se = (
            information.compute_standard_errors(information.build_coefficient_contrasts())
            if information
            else np.full(len(coef), np.nan)
        )
        names = get_coefficient_names(self._family, self.order_.tolist(), self.feature_names_)
        return pd.DataFrame({**names, **compute_wald_table(coef, se, self._unbounded)})

    def covariance(self) -> np.ndarray:
        """Return the covariance matrix of the coefficients in `summary()`, with NaN where `se` is NaN."""
        if information := self._require_fitted()._information:
            return information.compute_covariance(information.build_coefficient_contrasts())
        return np.full((len(self.summary()),) * 2, np.nan)

    def statistics(self) -> FitStatistics:
        """Return the deviance, information criteria and likelihood-ratio test of the fit."""
        slope_set_count = len(self._require_fitted().order_) - 1 if self._family == Family.SOFTMAX else 1
        slopes, is_optimal = slope_set_count * len(self.feature_names_), self._information is not None
        if self.settings_.l1:
            slopes = min(slopes, int(np.count_nonzero(self.coef_)))
        log_likelihood = np.nan if self.separation_ and not is_optimal else self.log_likelihood_
        return compute_fit_statistics(
            log_likelihood, self.class_counts_, slopes, is_optimal and not self.settings_.firth
        )

    def term_tests(self, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        """Return a likelihood-ratio test of each column or interaction that can be dropped, given the training rows."""
        settings = replace(self._require_fitted().settings_, **EXACT_FIT_PARAMETERS)
        data = validate_inputs(X, y, sample_weight, settings, bool(self.encoder_.origin), [])
        rows = EncodedRows(
            self._family, len(self.order_), data.terms, data.target.to_class_indices(self.order_.tolist()), data.counts
        )
        with use_thread_pool(len(rows.y) * len(self.weights_)):
            return compute_term_tests(settings, data.encoder, rows, self._information is not None)

    @property
    def coef_(self) -> np.ndarray:
        """The slopes in the original units: (classes, terms) for softmax, and otherwise (1, terms)."""
        slopes = self._get_sorted_matrix()[:, 1:]
        return slopes if self._family == Family.SOFTMAX else slopes[:1]

    @property
    def intercept_(self) -> np.ndarray:
        """The intercept of each score. For an ordinal model these are the negated cut points."""
        return self._get_sorted_matrix()[:, 0]

    @property
    def n_iter_(self) -> np.ndarray:
        """The epochs, or iterations of an exact fit, that ran. The shape is (1,), as in scikit-learn."""
        return np.array([ceil(self._require_fitted().history_.epoch[-1])])

    @property
    def information_(self) -> FisherInformation | None:
        """Fisher's information at the optimum, or None if standard errors would be invalid."""
        return self._require_fitted()._information

    @property
    def penalty(self) -> str | None:
        """The penalty's type, which scikit-learn's `SelectFromModel` reads to choose its threshold."""
        if self.l1:
            return "l1"
        return "l2" if self.l2 else None

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self._require_fitted().encoder_.has_names:
            raise AttributeError("The model was fitted on an array, whose columns have no names.")
        return np.array(self.encoder_.columns, object)

    @property
    def parameter_names_(self) -> list[str]:
        """A name for each of the flat weights."""
        classes, names = [format_label(c) for c in self._require_fitted().order_.tolist()], self.feature_names_
        if self._family == Family.SOFTMAX:
            slopes = [f"{name} [{c}]" for c in classes for name in names]
            return [f"(Intercept) [{c}]" for c in classes] + slopes
        if self._family == Family.ORDINAL:
            return [f"(Intercept) [above {c}]" for c in classes[:-1]] + names
        return ["(Intercept)", *names]

    def to_score_matrix(self, weights: Any, original_units: bool = False) -> np.ndarray:
        """Reshape flat weights (..., parameters) to (..., scores, 1 + terms): each score's intercept and slopes."""
        weights, weight_count = np.asarray(weights, float), len(self._require_fitted().weights_)
        if weights.shape[-1:] != (weight_count,):
            raise DataError(f"The weights have shape {weights.shape}. Give {weight_count}, as in parameter_names_.")
        matrix = weights[..., self._weight_indices]
        return convert_to_original_units(matrix, self.encoder_, self._term_sizes) if original_units else matrix

    def with_weights(self, weights: Any) -> Self:
        """Return a copy that predicts with these flat weights. It has a one-step history and no fit statistics."""
        matrix = self.to_score_matrix(weights)
        if matrix.ndim != 2 or not np.isfinite(matrix).all():
            raise DataError(f"weights must be one flat array of {len(self.weights_)} finite numbers.")
        other = copy(self)
        other.weights_ = flatten_score_matrix(matrix, self._weight_indices)
        other.history_ = History(np.zeros(1, np.int64), np.zeros(1), other.weights_[None])
        other.log_likelihood_, other.converged_, other.separation_ = np.nan, False, None
        other.notes_ = [*self._input_notes, "Standard errors are withheld: the weights were set by with_weights."]
        other._information, other._unbounded = None, False
        return other

    def convert_weights_from(self, other: LogisticRegression) -> np.ndarray:
        """Return the flat weights that reproduce `other`, a model of the same data and classes."""
        matrix = self.encoder_.convert_matrix_from(other.to_score_matrix(other.weights_), other.encoder_)
        if self._family == Family.SOFTMAX:  # a shift common to all classes changes nothing: use this model's
            shiftable = slice(1 if self.settings_.penalised else None)
            matrix[:, shiftable] += (self.to_score_matrix(self.weights_) - matrix)[:, shiftable].mean(axis=0)
        return flatten_score_matrix(matrix, self._weight_indices)

    def optimum(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Return the exact fit of the same objective."""
        return self.fit_copy(X, y, sample_weight, **EXACT_FIT_PARAMETERS)

    def fit_copy(self, X: Any, y: Any, sample_weight: Any = None, /, **changes: Any) -> Self:
        """Fit and return a new model that has these parameter changes.

        Unlike `fit`, it does not warn about parameters that the optimizer ignores, since a copy inherits them.
        An inherited `init` becomes zeros if the copy has another number of weights.
        """
        model = type(self)(**self.get_params() | changes)
        settings = Hyperparameters.from_estimator(model)
        try:
            return model._fit(X, y, sample_weight, settings, should_centre=settings.is_maximum_likelihood)
        except InitSizeError:
            if "init" in changes:
                raise
        return model.fit_copy(X, y, sample_weight, init="zeros")

    def objective(self, X: Any, y: Any, weights: Any, sample_weight: Any = None) -> np.ndarray:
        """Return the mean loss with its class weights and penalties, for each row of flat `weights`."""
        problem = self.build_problem(X, y, sample_weight)
        return compute_objectives(
            problem, flatten_score_matrix(self.to_score_matrix(np.atleast_2d(weights)), self._weight_indices)
        )

    def build_problem(self, X: Any, y: Any, sample_weight: Any = None) -> Problem:
        """Return the optimisation problem for these rows. As in `fit`, rows with a missing value are excluded."""
        return make_problem(self.encode_rows(X, y, sample_weight), self.settings_)

    def encode_rows(self, X: Any, y: Any, sample_weight: Any = None) -> EncodedRows:
        """Encode the rows that have no missing value and a `sample_weight` above 0, in the units of training."""
        columns, labels, counts, _ = select_complete_rows(
            self._require_fitted().encoder_, self.order_, X, y, sample_weight
        )
        return EncodedRows(self._family, len(self.order_), self.encoder_.transform(columns), labels, counts)

    @property
    def _weight_indices(self) -> np.ndarray:
        return build_weight_layout(self._family, len(self.order_), len(self.feature_names_))

    def _get_sorted_matrix(self) -> np.ndarray:
        """Return the score matrix in the original units, ordered as `classes_`. Ordinal scores keep their order."""
        matrix = self.to_score_matrix(self._require_fitted().weights_, original_units=True)
        if self._family == Family.SOFTMAX:
            return matrix[self._class_permutation]
        if self._family == Family.BINARY and self._class_permutation[1] == 0:
            return -matrix
        return matrix

    def _require_fitted(self) -> Self:
        if not hasattr(self, "weights_"):
            raise NotFittedError("This LogisticRegression is not fitted yet. Call fit(X, y) first.")
        return self
