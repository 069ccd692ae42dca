"""Selection of the positive class from two labels."""

import re

from logreg.datasets.categoricals import make_label_key
from logreg.datasets.detection.column_kinds import split_name

POSITIVE_LABELS = {
    *("yes", "y", "true", "t", "+", "positive", "pass", "passed", "success", "present", "ja", "oui", "sí"),
    *("admitted", "approved", "accepted", "bestanden", "win", "won", "high", "case", "churned", "fraud", "attrited"),
}
NEGATIVE_LABELS = {"fail", "failed", "normal", "healthy", "control", "rejected"}
NEGATION_WORDS = {"no", "not", "non", "none", "never", "without", "false", "negative", "absent"}
NEGATION_WORDS |= {"nein", "nicht", "kein", "keine", "pas", "sin"}
NEGATION_SYMBOLS = {"n", "-", "0", "-1"}
NEGATION_PREFIXES = ("un", "non", "not", "no", "in", "dis")
STEM_LENGTH = 5


def choose_positive_label(labels: list[str], column_name: str = "") -> str:
    """Return the label that is not negated, else the one that means yes or repeats `column_name`, else the last."""
    name_stems = {word[:STEM_LENGTH] for word in split_name(column_name) if len(word) > 2}

    def rank_label(label: str) -> tuple[bool, int, bool]:
        repeats_name = not name_stems.isdisjoint(word[:STEM_LENGTH] for word in split_name(label))
        return not _is_negated(label, labels), _score_polarity(label), repeats_name

    return max(reversed(labels), key=rank_label)


def choose_declared_positive_label(labels: list[str]) -> str:
    """Return the last of the declared `labels`, unless only that is negated, as in 1 = Yes, 2 = No."""
    return max(reversed(labels), key=lambda label: not _is_negated(label, labels))


def _is_negated(label: str, labels: list[str]) -> bool:
    """Whether `label` has a word such as "not", or is another of `labels` with a prefix such as "un"."""
    key = make_label_key(label)
    if key in NEGATION_SYMBOLS or not NEGATION_WORDS.isdisjoint(split_name(label)) or re.search(r"n['’]t\b", key):
        return True
    return any(key == prefix + make_label_key(other) for other in labels for prefix in NEGATION_PREFIXES)


def _score_polarity(label: str) -> int:
    """Return 1 for a label that means yes, −1 for one that means no, and otherwise 0."""
    key = make_label_key(label)
    first_word = split_name(key)[0] if len(key) > 3 else key
    if first_word in NEGATIVE_LABELS:
        return -1
    return 1 if key in POSITIVE_LABELS or (len(first_word) > 4 and first_word in POSITIVE_LABELS) else 0
