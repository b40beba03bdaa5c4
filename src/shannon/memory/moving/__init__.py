"""Moving knowledge out as one file, and in from that file or from other tools."""
