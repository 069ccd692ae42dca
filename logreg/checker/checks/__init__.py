"""Evaluates a loaded submission, in the subprocess.

evaluation.py        combines all the checks into a report
interface_search.py  finds the interface under which the trainer does best
training_checks.py   evaluates its first updates; `end_point_checks.py` and `row_checks.py` evaluate long runs
part_context.py      what the other `*_checks.py` share, each of which evaluates one kind of function
"""
