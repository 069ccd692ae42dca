"""Detection of a header in two rows: group names that span columns, above the names within each group."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

from logreg.datasets.decisions import Action, Alternative, Decision
from logreg.datasets.detection.row_profile import RowProfile
from logreg.datasets.number_parsing import is_number
from logreg.datasets.readers.grid import Row
from logreg.formatting import format_list


@dataclass(frozen=True)
class MergedHeader:
    header: Row  # the detected header, with the merged names as its cells
    other_row: Row  # directly above or below it
    decision: Decision


def merge_header_rows(profile: RowProfile, header: Row, keep_lines: tuple[int, ...]) -> MergedHeader | None:
    """Merge `header` with an adjacent row, if its own names are repeated or lacking and the merged ones are unique."""
    if _has_complete_names(profile, header):
        return None
    grid = profile.grid
    pairs = [(grid.get_row(header.index - 1), header)] if header.index > 0 else []
    pairs += [(header, grid.get_row(header.index + 1))] if header.index + 2 < len(grid) else []
    for upper, lower in pairs:
        other_row, groups = upper if lower is header else lower, _fill_group_names(upper, lower)
        if other_row.line in keep_lines or lower.follows_blank or not _has_spanning_name(groups):
            continue
        is_header_row = len(upper.nonempty_cells) > 1 if lower is header else _is_lower_header(profile, groups, lower)
        merged = _merge_names(groups, lower, header)
        changed = [name for name, original in zip(merged, header.cells, strict=True) if name != original]
        if is_header_row and changed and max(Counter(filter(None, merged)).values()) == 1:
            note = f"Rows {upper.line} and {lower.line} together name the columns, as in {format_list(changed, 3)}."
            alternative = Alternative(f"Use only row {header.line}", "skip_rows", (other_row.line,))
            merged_row = replace(header, cells=tuple(merged), width=max(upper.width, lower.width))
            return MergedHeader(merged_row, other_row, Decision(note, alternative, Action.TWO_ROW_HEADER))
    return None


def _has_complete_names(profile: RowProfile, header: Row) -> bool:
    """Whether the names are unique, and none is lacking above the data or after the first name."""
    names = header.cells[header.cells.index(header.nonempty_cells[0]) :]
    return all(names) and len(set(names)) == len(names) and not profile.find_empty_columns(header)


def _fill_group_names(upper: Row, lower: Row) -> list[str]:
    """Return each column's group name. A merged cell has its text in its first column only."""
    groups: list[str] = []
    for group, name in zip(upper.cells, lower.cells, strict=True):
        groups.append(groups[-1] if groups and name and not group else group)
    return groups


def _has_spanning_name(groups: list[str]) -> bool:
    return any(left and left == right for left, right in pairwise(groups))


def _is_lower_header(profile: RowProfile, groups: list[str], row: Row) -> bool:
    """Whether `row` has names and not data: it lacks the numbers, or it names a group of checkbox columns."""
    if profile.get_numbers(row):
        return False
    if profile.has_only_words(row):
        return True
    group_sizes = Counter(groups)
    grouped = [index for index, group in enumerate(groups) if group and group_sizes[group] > 1]
    are_checkboxes = all(other.cells[index] in ("", row.cells[index]) for other in profile.sample for index in grouped)
    return are_checkboxes and not any(map(is_number, row.nonempty_cells))


def _merge_names(groups: list[str], lower: Row, header: Row) -> list[str]:
    """In a group, use the lower name, after the group's if it repeats. Elsewhere, use that of `header` if unique."""
    group_sizes, name_counts, header_counts, names = Counter(groups), Counter(lower.cells), Counter(header.cells), []
    for group, name, header_name in zip(groups, lower.cells, header.cells, strict=True):
        if group and name and group_sizes[group] > 1:
            names.append(f"{group} {name}" if name_counts[name] > 1 else name)
        else:
            names.append(header_name if header_counts[header_name] == 1 and header_name else group or name)
    return names
