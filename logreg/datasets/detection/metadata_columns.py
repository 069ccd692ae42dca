"""Detection of columns that describe the data collection: a form's status, survey paradata and sampling weights."""

import re

import numpy as np

from logreg.datasets.categoricals import make_label_key
from logreg.datasets.detection.column_kinds import Column, split_name

FORM_STATES = {"complete", "incomplete", "unverified", "partial", "0", "1", "2"}
ATTEMPT_STATES = {"finished", "in progress", "never submitted", "overdue", "submitted", "not submitted", "draft"}
# Names without spaces. A table is a survey export if it has three of these, of which one is specific to surveys.
SURVEY_NAMES = re.compile(
    r"durationinseconds|(response|respondent|collector)id|recordeddate|distributionchannel|responsetype|lastpage"
    r"|location(lat|long)itude|(user|start)language|startedon|submitdate|completiontime|qrecaptchascore"
)
GENERIC_NAMES = re.compile(
    r"(start|end)(date|time)|date(started|submitted|stamp)|status|state|progress|finished|completed|timetaken|seed"
    r"|ip(addr|address)|externalreference|recipient(email|(first|last)name)"
)
MIN_PARADATA_COLUMNS = 3
WEIGHT_WORDS = {"weight", "weights", "wt", "wgt", "wght"}
DESIGN_WORDS = {"sampling", "sample", "samp", "survey", "svy", "design", "probability", "stratification", "poststrat"}
DESIGN_WORDS |= {"household", "hh", "population", "pop", "raking", "raked", "replicate", "ipw", "nonresponse"}
WEIGHT_NAME = re.compile(r"(fnl|final|per|hh|samp|svy|psp)(wt|wgt|wght)|(p|d|an|samp|svy)weight|wt(mec|int)\w+|wtss\w*")


def find_metadata_columns(columns: list[Column]) -> dict[str, str]:
    """Return, by name, the reason that each such column is neither the default target nor a default feature."""
    words_by_name = {column.name: split_name(column.name) for column in columns}
    survey_names = [name for name, words in words_by_name.items() if SURVEY_NAMES.fullmatch("".join(words))]
    reasons = {}
    if survey_names:
        paradata = survey_names + [
            name for name, words in words_by_name.items() if GENERIC_NAMES.fullmatch("".join(words))
        ]
        if len(paradata) >= MIN_PARADATA_COLUMNS:
            reasons = dict.fromkeys(paradata, "the survey tool's record of the response, and not an answer")
    for column in columns:
        if _is_form_status(column, words_by_name[column.name]):
            reasons[column.name] = "the status of a form, and not an answer"
        elif _is_sampling_weight(column, words_by_name[column.name]):
            reasons[column.name] = "it looks like sampling weights, and the fit is unweighted"
    return reasons


def _is_form_status(column: Column, words: list[str]) -> bool:
    if words[-1] not in ("complete", "status", "state") or column.distinct_count > len(ATTEMPT_STATES):
        return False
    labels = set(map(make_label_key, column.to_categorical().categories))
    if words[-1] == "complete":  # REDCap's codes are 0, 1 and 2; a column of only 0 and 1 is an outcome
        return labels <= FORM_STATES and not labels <= {"0", "1"}
    if "partial" in labels and labels <= FORM_STATES:
        return words == ["status"]
    return labels <= ATTEMPT_STATES and bool(labels - {"submitted", "not submitted"})


def _is_sampling_weight(column: Column, words: list[str]) -> bool:
    """Whether the name says so, or says only "weight" and the numbers are normalised to a mean of 1."""
    has_weight_word = not WEIGHT_WORDS.isdisjoint(words)
    is_explicit = bool(WEIGHT_NAME.fullmatch(words[0])) or (has_weight_word and not DESIGN_WORDS.isdisjoint(words))
    if not (is_explicit or has_weight_word) or not column.is_numeric or column.distinct_count < 2:
        return False
    values = column.numbers[column.is_present]
    is_normalised = column.distinct_count > 2 and values.max() < len(values) and abs(np.mean(values) - 1) < 0.005
    return bool(values.min() >= 0 and (is_explicit or is_normalised))
