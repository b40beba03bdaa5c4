"""Commands and keys, one module for each area, found by file name.

All are imported before the first key is read, so they import the agent, history and the engine
inside their functions.
"""
