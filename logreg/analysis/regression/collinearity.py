"""Generalised variance inflation factors (GVIF), as in R's `car::vif`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.linalg import cholesky

from logreg.analysis.regression.inputs import FittedRows, require_information, validate_model
from logreg.estimator import LogisticRegression
from logreg.estimator.terms import Term


def compute_vif(model: LogisticRegression) -> pd.DataFrame:
    """Return the `df` and `gvif` of each `term`: a whole column, power or interaction."""
    validate_model(model, "compute_vif")
    information = require_information(model, "compute_vif")
    encoder, factor = information.encoder, cholesky(information.compute_term_covariance())
    # Converting the factor, and not the covariance, loses half as many digits to uncentred products.
    slope_factor = encoder.to_original_units(factor)[:, 1:].T
    return _build_vif_table(encoder.terms, slope_factor)


def check_collinearity(fit: FittedRows) -> pd.DataFrame:
    """Return the `term`, `df` and `gvif` of each column's main effect, with two values per degree of freedom.

    `inflation` is GVIF^(1/df). `design_inflation` is the same without the weights p(1 − p), which make even
    independent columns collinear if the classes barely overlap. Powers and products are left out, since they overlap
    with their own columns by construction.
    """
    terms = fit.information.encoder.terms
    indices = [index for index, term in enumerate(terms) if len(term.columns) == 1]
    if not indices:
        return pd.DataFrame(columns=["term", "df", "gvif", "inflation", "design_inflation"])
    main_terms, design = [terms[index] for index in indices], fit.build_design()[:, 1:][:, indices]
    weighted, unweighted = (
        _build_vif_table(main_terms, (design - np.average(design, 0, weights)).T * np.sqrt(weights))
        for weights in (fit.observations.variances, fit.observations.trials)
    )
    exponents = 1 / weighted["df"]
    return weighted.assign(inflation=weighted["gvif"] ** exponents, design_inflation=unweighted["gvif"] ** exponents)


def _build_vif_table(terms: Sequence[Term], factor: np.ndarray) -> pd.DataFrame:
    """Return the GVIFs of `terms`, where `factor` · `factor`ᵀ is the covariance of their slopes, or its inverse.

    For the block j of a covariance V, GVIF = det(Vⱼⱼ) · det((V⁻¹)ⱼⱼ).
    """
    factor = factor / np.abs(factor).max(axis=1, keepdims=True)  # GVIFs do not depend on scale, but overflow does
    triangle = np.linalg.qr(factor.T, mode="r")  # V = triangleᵀ · triangle
    inverse = np.linalg.inv(triangle).T
    indices_by_columns: dict[tuple[str, ...], list[int]] = {}
    for index, term in enumerate(terms):
        indices_by_columns.setdefault(term.columns, []).append(index)
    records = []
    for indices in indices_by_columns.values():
        log_gvif = sum(_compute_log_gram_determinant(matrix[:, indices]) for matrix in (triangle, inverse))
        records.append((terms[indices[0]].effect, len(indices), max(np.exp(log_gvif), 1.0)))
    return pd.DataFrame(records, columns=["term", "df", "gvif"])


def _compute_log_gram_determinant(matrix: np.ndarray) -> float:
    """Return log det(matrixᵀ · matrix)."""
    return 2 * np.log(np.linalg.svdvals(matrix)).sum()
