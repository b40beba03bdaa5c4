"""Memory that learns by itself: capture, decay and dreams."""
