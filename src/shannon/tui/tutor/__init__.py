"""`shannon tutor`: lessons that watch the real harness and notice when a step is done."""
