"""Conversion of values to categoricals, and matching of labels that differ only in spelling."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from logreg.formatting import format_count, format_label, quote_text
from logreg.limits import MAX_CLASSES

type Values = np.ndarray | pd.Categorical  # a column: float64 with NaN, or string categories

INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
GENOTYPE = re.compile(r"(([a-z])\2)+", re.I)
HETEROZYGOUS_GENOTYPE = re.compile(r"(..)*([A-Z][a-z]|[a-z][A-Z])(..)*")
CALENDAR_NAMES = {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec", "june", "july"}
CALENDAR_NAMES |= {"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
BINARY_WORD_PAIRS = [("yes", "no"), ("true", "false"), ("male", "female"), ("pass", "fail")]


def normalize_text(text: str) -> str:
    """Remove invisible characters, collapse whitespace and convert to NFC."""
    return " ".join(unicodedata.normalize("NFC", text).translate(INVISIBLE_CHARACTERS).split())


def make_label_key(label: str) -> str:
    """Return a comparison key that ignores case, spacing, Unicode form, quotes and trailing punctuation."""
    key = unicodedata.normalize("NFKC", normalize_text(label)).casefold().replace("’", "'")
    return key.rstrip(".,;! ").strip("'\"‘“”„") or key


def make_label_keys(labels: Iterable[str]) -> list[str]:
    """Return the keys of one column's labels. Y equals yes if the column has only yes, no and their initials."""
    labels = list(labels)
    if any(map(HETEROZYGOUS_GENOTYPE.fullmatch, labels)) and all(map(GENOTYPE.fullmatch, labels)):
        return labels  # AA, Aa and aa differ only in case
    keys = [make_label_key(label) for label in labels]
    for words in BINARY_WORD_PAIRS:
        word_by_initial = {word[0]: word for word in words}
        if {*keys} <= {*words, *word_by_initial}:
            return [word_by_initial[key[0]] for key in keys]
    return keys


def to_categorical(values: pd.Series | Values) -> pd.Categorical:
    """Convert to string categories: in a Categorical's own order, or else sorted by the original values."""
    categorical = pd.Categorical(values)
    if isinstance(values.dtype, pd.CategoricalDtype):
        categorical = categorical.remove_unused_categories()
    if categorical.categories.dtype == "str":
        return categorical
    names = [format_label(value) for value in categorical.categories.tolist()]
    return map_categories(categorical, names, dict.fromkeys(names), categorical.ordered)


def map_categories(
    values: pd.Categorical, names: Iterable[str | None], categories: Iterable[str], ordered: bool = False
) -> pd.Categorical:
    """Rename the categories of `values` to `names`. A name that is not in `categories` becomes NA."""
    code_by_name = {name: code for code, name in enumerate(categories)}
    codes = np.array([-1 if name is None else code_by_name.get(name, -1) for name in names] + [-1])
    return pd.Categorical.from_codes(codes[values.codes], pd.Index(list(code_by_name), dtype="str"), ordered)


def match_spellings(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """Replace each of `names` by the item of `known` with the same key, if there is one."""
    names, known = list(names), dict.fromkeys(known)
    keys = make_label_keys([*names, *known])
    known_by_key = dict(zip(keys[len(names) :], known, strict=True))
    return [name if name in known else known_by_key.get(key, name) for name, key in zip(names, keys, strict=False)]


def count_labels(values: pd.Categorical) -> dict[str, int]:
    """Return the row count of each category that occurs."""
    counts = np.bincount(values.codes[values.codes >= 0], minlength=len(values.categories))
    return {name: int(count) for name, count in zip(values.categories.tolist(), counts, strict=True) if count}


def describe_likely_typos(column_name: str, values: pd.Categorical) -> list[str]:
    """Return a note for each rare label that resembles a common one. Only the user can confirm a typo."""
    counts = count_labels(values)
    if len(counts) > MAX_CLASSES:
        return []
    return [
        f"In {quote_text(column_name)}, {quote_text(rare)} ({format_count(rare_count, 'row')}) may be a slip for "
        f"{quote_text(common)}. It counts as a value of its own: correct it in the file if it is not."
        for rare, rare_count in counts.items()
        for common, common_count in counts.items()
        if common_count >= 4 * rare_count and _is_likely_typo(make_label_key(rare)[:40], make_label_key(common)[:40])
    ]


def _is_likely_typo(rare: str, common: str) -> bool:
    """Whether `rare` is the initial of `common`, an anagram of it, or one edit away."""
    is_word = len(common) >= 2 and common[-1].isalpha()
    has_digit_or_sign = any(character.isdigit() or character in "+-" for character in rare)
    if rare == common or {rare, common} <= CALENDAR_NAMES or has_digit_or_sign or not is_word:
        return False
    length = max(len(rare), len(common))
    shared_length = sum(block.size for block in SequenceMatcher(None, rare, common).get_matching_blocks())
    is_one_edit = length > 2 and length - shared_length <= 1
    return is_one_edit or rare == common[0] or sorted(rare) == sorted(common)
