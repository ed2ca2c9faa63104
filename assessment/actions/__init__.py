"""The rules of a challenge. Each action is one transaction, whichever entry point calls it.

An organiser's action takes `by`, for the audit log. None stands for the server itself or its operator.
"""
