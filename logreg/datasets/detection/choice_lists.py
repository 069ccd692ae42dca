"""Detection of multiple-choice answers such as "Laptop;Phone", and their expansion to one column per choice."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from logreg.datasets.categoricals import make_label_key, normalize_text
from logreg.datasets.decisions import Action, Alternative, Decision
from logreg.datasets.detection.column_context import ColumnContext, DistinctCells
from logreg.datasets.detection.column_kinds import MIN_PATTERN_ROWS
from logreg.datasets.detection.missing_values import MISSING_MARKERS
from logreg.datasets.number_parsing import is_number
from logreg.datasets.table import Table
from logreg.formatting import format_list, quote_text
from logreg.limits import MAX_CLASSES

SEPARATORS = (";", "|", ",")
SAMPLE_CELLS = 200


def expand_choice_lists(cells: pa.Array, context: ColumnContext, reference: Table | None) -> dict[str, ExtensionArray]:
    """Return a yes/no column for each choice, or none if `cells` are not lists. A second table follows `reference`."""
    if reference is None:
        separator, choices = _detect_choices(cells)
    elif decisions := reference.find_decisions(Action.CHOICE_LIST, column=context.name):
        separator, *choices = decisions[0].cells
    else:
        return {}
    if not choices:
        return {}
    note = f"{quote_text(context.name)} lists choices, so each became a yes-or-no column: {format_list(choices)}."
    alternative = Alternative("Keep as one column", "keep_columns", (context.name,))
    context.decisions.append(Decision(note, alternative, Action.CHOICE_LIST, context.name, cells=(separator, *choices)))
    distinct = DistinctCells(cells)
    selections = [
        None if text and text.lower() in MISSING_MARKERS else _split_choices(text, separator) for text in distinct.texts
    ]
    columns = {}
    for choice in choices:
        key = make_label_key(choice)
        answers = [None if selection is None else "yes" if key in selection else "no" for selection in selections]
        columns[f"{context.name}: {choice}"] = pd.array(answers, "str").take(distinct.codes)
    return columns


def _split_choices(text: str, separator: str) -> dict[str, str]:
    """Return the choices in `text`, by label key."""
    return {make_label_key(choice): choice for item in text.split(separator) if (choice := normalize_text(item))}


def _detect_choices(cells: pa.Array) -> tuple[str, list[str]]:
    """Return the separator and the choices. A sample rejects most columns before all cells are split."""
    sample = cells[:: len(cells) // SAMPLE_CELLS + 1].to_pylist() if len(cells) >= MIN_PATTERN_ROWS else []
    sample_text = "".join(sample)
    for separator in SEPARATORS:
        if separator not in sample_text or not _list_choices(dict.fromkeys(sample), separator, len(cells)):
            continue
        if choices := _list_choices(cells.unique().to_pylist(), separator, len(cells)):
            return separator, choices
    return "", []


def _list_choices(texts: Iterable[str], separator: str, row_count: int) -> list[str]:
    """Return the sorted choices, if `texts` combine a few of them in lists of varying length."""
    lists, spellings = [], dict[str, str]()
    for text in texts:
        if text.lower() not in MISSING_MARKERS and (choices := _split_choices(text, separator)):
            lists.append(frozenset(choices))
            spellings = choices | spellings
            if len(spellings) > min(MAX_CLASSES, row_count / 2) or (separator == "," and is_number(text)):
                return []
    combination_counts = Counter(key for keys in set(lists) for key in keys)
    shared = {key for key, count in combination_counts.items() if count > 1}
    if len(set(map(len, lists))) < 2 or len(shared) < max(2, len(spellings) / 2):
        return []
    if separator == ",":  # it also occurs in numbers, and in labels such as "Yes, often"
        alone_count = sum(len(keys) == 1 and keys <= shared for keys in set(lists))
        if alone_count < 2 or any(map(is_number, spellings)):
            return []
    return [spellings[key] for key in sorted(spellings)]
