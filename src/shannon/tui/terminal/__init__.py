"""Bytes from and to the terminal. Nothing here knows what is on the screen."""
