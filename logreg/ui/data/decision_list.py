"""The row counts, and the list of decisions about the data, each with its undo button."""

from typing import Any

import streamlit as st

from logreg.config.experiment import SETTINGS
from logreg.datasets.decisions import Alternative, Decision
from logreg.experiment import Run
from logreg.experiment.loading import list_decisions
from logreg.fingerprint import compute_fingerprint
from logreg.ui.data.reader_overrides import apply_reader_changes, build_missing_code_changes, replace_test_file
from logreg.ui.session import get_run, load_experiment
from logreg.ui.widgets.markdown import escape_markdown

MAX_NOTES_WITHOUT_SCROLLING = 8
MAX_BUTTONS = 30


def render_row_accounting(run: Run) -> None:
    dataset = run.dataset
    training_count, test_count = int((dataset.y_train.index >= 0).sum()), len(dataset.y_test)
    terms = [f"{training_count:,} training", f"{test_count:,} test", f"{dataset.left_out:,} left out"]
    if erased_count := dataset.rows_read - training_count - test_count - dataset.left_out:
        terms.append(f"{erased_count:,} erased")
    st.caption(f"{dataset.rows_read:,} {'cases' if dataset.is_grouped else 'rows'} read = {' + '.join(terms)}")


def render_decisions(run: Run) -> None:
    if not (entries := list_decisions(run)):
        return
    is_scrollable = len(entries) > MAX_NOTES_WITHOUT_SCROLLING
    with st.container(border=True, key="notes", height=260 if is_scrollable else "content", gap=None):
        for decision, prefix in entries[:MAX_BUTTONS]:
            row = st.container(horizontal=True, wrap=False)
            row.markdown(_format_note(decision, prefix), width="stretch")
            if alternative := decision.alternative:
                row.button(
                    alternative.label, key=f"undo {compute_fingerprint(decision.note, prefix)}", type="tertiary",
                    on_click=_apply_alternative, args=(alternative, prefix),
                )  # fmt: skip
        if remaining := entries[MAX_BUTTONS:]:
            st.markdown("  \n".join(_format_note(*entry) for entry in remaining))


def _format_note(decision: Decision, prefix: str) -> str:
    return escape_markdown(f"Test file: {decision.note}" if prefix else decision.note)


def _apply_alternative(alternative: Alternative, prefix: str) -> None:
    run = get_run()
    if alternative.option == "test":
        load_experiment(replace_test_file(run.experiment, None))
        return
    changes = _build_changes(run, alternative, prefix)
    if changes.get("counts") != run.dataset.target:  # the change could otherwise alter the guessed target
        changes["target"] = run.dataset.target
    apply_reader_changes(run.experiment, changes)


def _build_changes(run: Run, alternative: Alternative, prefix: str) -> dict[str, Any]:
    name, value, recipe = alternative.option, alternative.value, run.dataset.recipe
    if prefix + name in SETTINGS:  # the test file has its own row settings, and shares the column settings
        name = prefix + name
    if name in ("missing", "not_missing"):
        return build_missing_code_changes(run.experiment, **{name: value})
    if isinstance(value, tuple):
        current = getattr(recipe if hasattr(recipe, name) else run.experiment, name)
        return {name: tuple(dict.fromkeys((*current, *value)))}
    if name == "counts":
        return {name: value, "trials": None, "failures": None}
    return {name: value}
