"""Likelihood statistics in the conventions of R's glm, and the likelihood-ratio test between nested models."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, gammaln, xlogy

from logreg.estimator import LogisticRegression
from logreg.estimator.inference import FitStatistics, validate_lr_statistic


@dataclass(frozen=True)
class GlmStatistics:
    fit: FitStatistics
    observation_count: int  # the n of the degrees of freedom and the BIC


def compute_glm_statistics(model: LogisticRegression, y: pd.Series | None = None) -> GlmStatistics:
    """Return `model.statistics()` as R reports it, given the training labels `y`.

    In a table of counts, the cases of one row share an index value and form one binomial observation. Deviances are
    then measured from the saturated model, and the log-likelihood includes the binomial coefficients. Differences
    between nested models do not change, and McFadden's R² stays that of the cases.
    """
    fit = model.statistics()
    if model.firth:  # brglm2 applies Firth's correction to the null model too, which adds ½ to each class
        proportions = (model.class_counts_ + 0.5) / (model.n_rows_ + 1)
        fit = replace(fit, null_deviance=-2 * float(model.class_counts_ @ np.log(proportions)))
    if y is None or model.family_ != "binary" or y.index.is_unique:
        return GlmStatistics(fit, int(model.n_rows_))
    counts = y.groupby(level=0).value_counts().unstack(fill_value=0).to_numpy()  # (observations, classes)
    trials = counts.sum(axis=1, keepdims=True)
    saturated = float(xlogy(counts, counts / trials).sum())
    log_binomials = float(gammaln(trials + 1).sum() - gammaln(counts + 1).sum())
    log_likelihood = fit.log_likelihood + log_binomials
    grouped = replace(
        fit,
        log_likelihood=log_likelihood,
        null_log_likelihood=fit.null_log_likelihood + log_binomials,
        deviance=float(validate_lr_statistic(fit.deviance + 2 * saturated, len(y))),
        null_deviance=float(validate_lr_statistic(fit.null_deviance + 2 * saturated, len(y))),
        aic=fit.aic - 2 * log_binomials,
        bic=float(np.log(len(counts))) * (fit.lr_df + 1) - 2 * log_likelihood,
    )
    return GlmStatistics(grouped, len(counts))


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A model at its optimum, and the rows that it was fitted to."""

    model: LogisticRegression
    X: pd.DataFrame
    y: pd.Series


@dataclass(frozen=True)
class LikelihoodRatioTest:
    statistic: float
    df: int
    p: float
    first_is_larger: bool


def compute_likelihood_ratio_test(first: FittedModel, second: FittedModel) -> LikelihoodRatioTest | str:
    """Test two nested maximum-likelihood fits to the same rows, or return the reason why no test applies."""
    if not _has_same_rows(first, second):
        return f"they were fitted to different rows or targets ({len(first.y):,} and {len(second.y):,} rows)"
    for model in (first.model, second.model):
        if model.l1 or model.l2 or model.class_weight or model.firth:
            return "a penalty, class weights or Firth's correction keeps a fit from the maximum of the likelihood"
    if first.model.family_ != second.model.family_:
        return "they are of different families"
    order, other_order = first.model.order_.tolist(), second.model.order_.tolist()
    if first.model.family_ == "ordinal" and order not in (other_order, other_order[::-1]):
        return "they put the classes in different orders"
    small, large = sorted((first, second), key=lambda fitted: len(fitted.model.feature_names_))
    if not _is_nested(small, large):
        return "neither is the other with terms left out, so compare their AIC or BIC: lower is better"
    small_statistics, large_statistics = small.model.statistics(), large.model.statistics()
    if large_statistics.lr_df == small_statistics.lr_df:
        return _explain_equal_fit(first.model, second.model)
    statistic = float(validate_lr_statistic(small_statistics.deviance - large_statistics.deviance, len(first.y)))
    if np.isnan(statistic):
        return "the larger model has not reached its optimum"
    df = large_statistics.lr_df - small_statistics.lr_df
    return LikelihoodRatioTest(statistic, df, float(chdtrc(df, statistic)), large is first)


def _explain_equal_fit(first: LogisticRegression, second: LogisticRegression) -> str:
    """Describe how two models differ whose terms span the same space."""
    if first.order_.tolist() != second.order_.tolist():
        return "they give the odds of different classes, with the same probabilities"
    if set(first.feature_names_) != set(second.feature_names_):
        return "their terms carry the same information, so the estimates differ but the probabilities do not"
    return "neither has a term that the other lacks, so on these rows they share one optimum"


def _has_same_rows(first: FittedModel, second: FittedModel) -> bool:
    if not np.array_equal(first.y.index, second.y.index) or not np.array_equal(first.y, second.y):
        return False
    shared = [name for name in first.X if name in second.X and first.X[name].dtype == second.X[name].dtype]
    return first.X[shared].equals(second.X[shared])


def _is_nested(small: FittedModel, large: FittedModel) -> bool:
    """Return whether the terms of `small` lie in the span of those of `large`, whatever their names and baselines."""
    small_design, large_design = _build_normalized_design(small), _build_normalized_design(large)
    residuals = small_design - large_design @ np.linalg.lstsq(large_design, small_design)[0]
    return bool(np.linalg.norm(residuals, axis=0).max() < 1e-6)


def _build_normalized_design(fitted: FittedModel) -> np.ndarray:
    """Return the design matrix with unit-norm columns, centred to account for the intercept."""
    design = fitted.model.encoder_.transform(fitted.X)
    design = design - design.mean(axis=0)
    return design / np.linalg.norm(design, axis=0)
