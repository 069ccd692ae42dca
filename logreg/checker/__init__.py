"""Runs a student's implementation of logistic regression, and diagnoses it by its behaviour.

In the caller's process:

    api.py            check_implementation, record_implementation
    process.py        the subprocess, with its temporary directory, timeout and memory limit
    report.py         findings, and their text
    history.py        a recorded run, the lab's run beside it, and the first step at which they differ
    history_table.py  the diagnosis of a CSV of weights or costs

In the subprocess, `worker.py` loads and calls the code through `calling/`, and evaluates it by `checks/`.

`catalog.py` has the mistakes, `update_rule.py` and `cost_matching.py` match them to observed steps and costs, and
`reference.py` has the lab's numbers.
An error fails the code only if the checker's own call cannot have caused it. Any other carries a `Finding.doubt`.
"""
