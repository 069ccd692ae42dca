"""The Model page's table: each coefficient with its odds ratio, interval and average marginal effect."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from string.templatelib import Template

import numpy as np
import pandas as pd

from logreg.config.setting import Stage
from logreg.estimator import LogisticRegression
from logreg.experiment.caching import cached
from logreg.experiment.run import Run
from logreg.formatting import format_number
from logreg.reporting.markup import Html, format_html, join_html
from logreg.reporting.model_report import INTERVAL_SETTINGS, get_coefficient_table, get_odds_effects
from logreg.reporting.odds import count_odds_ratio_digits, describe_outcomes, is_significant

HEADER_ROW_COUNT = 1.7  # the height of the table's header, in rows
# If a term or a change is longer than its limit, every row has the height of two lines.
MAX_TERM_LENGTH = 26
MAX_CHANGE_LENGTH = 12
MAX_DEVIATION_CELLS = 4_000_000  # rows × terms. The standard deviations of a larger design are of a sample of rows.
ESTIMATE_COLUMNS = ["coef", "exact", "se", "p", "weight"]


@dataclass(frozen=True, eq=False)
class EffectTable:
    """A row for each coefficient, and for each odds ratio that holds another column constant.

    `rows` has the columns `outcome`, `label`, `kind` ("constant", "term", "conditional" or "heading"), `strength`,
    `points`, `change`, `log_odds`, `low`, `high` and `ESTIMATE_COLUMNS`. `weight` is `coef` per standard deviation.
    """

    rows: pd.DataFrame
    plots_weights: bool  # its picture has bars of `weight`, instead of odds ratios

    @property
    def outcomes(self) -> list[str]:
        return self.rows["outcome"].unique().tolist()

    @property
    def max_effect_count(self) -> int:
        """The most rows that any outcome has, apart from intercepts and cut points."""
        return int((self.rows["kind"] != "constant").groupby(self.rows["outcome"]).sum().max())

    def select_outcome(self, outcome: str) -> EffectTable:
        return replace(self, rows=self.rows[self.rows["outcome"] == outcome])

    def select_strongest(self, max_count: int) -> EffectTable:
        """Keep each outcome's constants and its `max_count` strongest other rows, in their original order."""
        is_constant = self.rows["kind"] == "constant"
        ranks = self.rows["strength"].mask(is_constant).groupby(self.rows["outcome"]).rank("first", ascending=False)
        return replace(self, rows=self.rows[is_constant | (ranks <= max_count)])

    def with_headings(self) -> EffectTable:
        """Insert a row that names each outcome before its rows."""
        blocks = [
            block
            for outcome, rows in self.rows.groupby("outcome", sort=False)
            for block in (pd.DataFrame({"outcome": [outcome], "label": f"Odds of {outcome}", "kind": "heading"}), rows)
        ]
        return replace(self, rows=pd.concat(blocks, ignore_index=True))


@cached(Stage.TRAINING, include=INTERVAL_SETTINGS)
def get_effect_table(run: Run) -> EffectTable:
    model, table, effects = run.fit_result.model, get_coefficient_table(run), get_odds_effects(run)
    outcomes, deviations = describe_outcomes(model, run.dataset.target), _compute_deviations(model, run.dataset.X_train)
    if model.family_ == "ordinal":
        deviations = np.append(deviations, np.full(len(model.order_) - 1, np.nan))
    else:
        deviations = np.tile(np.append(np.nan, deviations), len(outcomes))
    rows = table.reindex(columns=ESTIMATE_COLUMNS).assign(
        outcome=np.repeat(outcomes, len(table) // len(outcomes)),
        label=table["term"],
        kind=np.where(np.isnan(deviations), "constant", "term"),
        p=table.get("lr_p", table["p"]),
        weight=table["coef"] * deviations,
    )
    is_conditional, effect_columns = effects["coefficient"] < 0, ["change", "log_odds", "low", "high"]
    rows = rows.join(effects[~is_conditional].set_index("coefficient")[["step", *effect_columns]])
    points = 100 * table.get("marginal_effect", np.nan) * rows["step"].astype(float).fillna(1)
    unit_changes = {
        term.name: "+1" if term.level is None else f"vs {model.encoder_.levels[term.columns[0]][0]}"
        for term in model.encoder_.terms
    }  # for the marginal effect of a term that has no odds ratio
    change = rows["change"].fillna(rows["label"].map(unit_changes).where(points.notna()))
    rows = rows.assign(strength=rows["weight"].abs(), points=points, change=change)
    if is_conditional.any():
        conditional = effects.loc[is_conditional, ["outcome", "label", "strength", *effect_columns]]
        rows = pd.concat([rows, conditional.assign(kind="conditional")], ignore_index=True)
        rows = rows.sort_values("outcome", key=lambda column: column.map(outcomes.index), kind="stable")
    rows = rows.astype(dict.fromkeys(["log_odds", "low", "high"], float))
    return EffectTable(rows, plots_weights=bool(model.l1 or model.l2) or effects.empty)


def _compute_deviations(model: LogisticRegression, X: pd.DataFrame) -> np.ndarray:
    """Return the standard deviation of each term, in the data's original units."""
    encoder = replace(model.encoder_, origin={})
    if len(X) * len(encoder.terms) > MAX_DEVIATION_CELLS:
        X = X.sample(MAX_DEVIATION_CELLS // len(encoder.terms), random_state=0)
    return encoder.transform(X).std(axis=0) * encoder.units.scale


def format_effect_cells(table: EffectTable) -> pd.DataFrame:
    """Return the text of each cell by heading, with the index of `table.rows`. An empty column is omitted."""
    rows = table.rows

    def format_column(name: str, format_value: Callable[[float], str]) -> pd.Series:
        return rows[name].map(lambda value: "" if math.isnan(value) else format_value(value).replace("-", "−"))

    low, high = (format_column(name, _format_ratio) for name in ("low", "high"))
    has_unit_changes = rows["change"].dropna().eq("+1").all()
    columns = {
        "Estimate": format_column("coef", _format_estimate),
        "Exact optimum": format_column("exact", _format_estimate),
        "Std. error": format_column("se", _format_estimate),
        "p": format_column("p", lambda p: "< 0.0001" if p < 1e-4 else _format_estimate(p, 2)),
        "Standardised weight": format_column("weight", _format_estimate) if table.plots_weights else "",
        "Change": "" if has_unit_changes else rows["change"].fillna(""),
        "Odds ratio": format_column("log_odds", _format_ratio),
        "95% interval": (low + " to " + high).where((low != "") & (high != ""), ""),
        "Effect in % points": format_column("points", _format_points),
    }
    cells = pd.DataFrame(columns)
    return cells.loc[:, (cells != "").any()]


def _format_estimate(value: float, digits: int = 3) -> str:
    """Format `value` as `format_number` does, but with trailing zeros."""
    if not 1e-6 <= abs(value) < 1e9:
        return format_number(value, digits)
    return f"{Decimal(f'{value:.{digits - 1}e}'):,f}"


def _format_ratio(log_odds: float) -> str:
    if math.isinf(log_odds):
        return "∞" if log_odds > 0 else "0"
    if abs(log_odds) > math.log(1e6):
        return "> 10⁶" if log_odds > 0 else "< 10⁻⁶"
    return _format_estimate(math.exp(log_odds), count_odds_ratio_digits(log_odds))


def _format_points(points: float) -> str:
    return f"{points:+.1f}" if abs(points) >= 1 else f"{'+' if points > 0 else ''}{_format_estimate(points, 2)}"


def _format_cell(class_name: str, text: str) -> Template:
    if class_name == "lab-change":  # a baseline's name may wrap, or be truncated
        return t'<td class="{class_name}" title="{text}"><span>{text}</span></td>'
    return t'<td class="{class_name}">{text}</td>'


def format_effect_table(table: EffectTable) -> Html:
    """Return `table` as HTML. Its rows have equal heights, so that they line up with those of its picture."""
    cells = format_effect_cells(table)
    estimate_count = len(cells.columns.difference(["Change", "Odds ratio", "95% interval", "Effect in % points"]))
    classes = [f"lab-{heading.split()[0].lower().strip('.%')}" for heading in cells]
    header = (t'<th scope="col" class="{name}">{heading}</th>' for name, heading in zip(classes, cells, strict=True))
    body = []
    for row, texts, is_clear in zip(table.rows.itertuples(), cells.to_numpy(), is_significant(table.rows), strict=True):
        skipped_count = {"heading": len(texts), "conditional": estimate_count}.get(row.kind, 0)  # the label spans them
        data = list(map(_format_cell, classes, texts, strict=True))[skipped_count:]
        label = t'<th scope="row" colspan="{1 + skipped_count}" title="{row.label}"><span>{row.label}</span></th>'
        body.append(t'<tr class="lab-{row.kind}{" lab-clear" if is_clear else ""}">{label}{join_html(data)}</tr>')
    has_long_term = (table.rows["label"][table.rows["kind"] == "term"].str.len() > MAX_TERM_LENGTH).any()
    has_long_change = any(len(change) > MAX_CHANGE_LENGTH for change in table.rows["change"].dropna())
    return format_html(
        t'<table class="lab-effects{" lab-two-line" if has_long_term or has_long_change else ""}" '
        t'style="--header-row-count: {HEADER_ROW_COUNT}">'
        t'<thead><tr><th scope="col">Term</th>{join_html(header)}</tr></thead><tbody>{join_html(body)}</tbody></table>'
    )
