"""Runs the harness's commands under the operating system's sandbox."""
