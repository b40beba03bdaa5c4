"""The parts of `shannon sessions`."""
