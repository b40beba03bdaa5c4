"""The terminal harness: a text editor whose buffers are conversations."""
