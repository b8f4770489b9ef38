"""The evaluator that drives another tool's evaluator. It is copied into the task's private files.

It runs in the sandbox under another name, so its modules import each other relatively. `guard`,
`remote` and `relay` also load in Pythons that the evaluator starts, which have no Atoll.
"""
