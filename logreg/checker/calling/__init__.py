"""Loads a student's definitions in the subprocess, and finds the ways to call them. In the order of a check:

loading.py        executes a file's definitions, and skips its script
display_stubs.py  stands in for matplotlib and the like
discovery.py      finds the trainer, sigmoid, cost, gradient and predict
roles.py          parameter names to roles, such as `eta` to the learning rate
conventions.py    the shapes in which data can be passed
outputs.py        finds the weights among attributes and return values
trainer_calls.py  calls a trainer under every combination of these; `part_calls.py` calls the other functions
call_guard.py     seeds, silences and times out each call
failures.py       describes an exception or a timeout, and whether any data would cause it
"""
