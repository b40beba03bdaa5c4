"""Shannon as a coding agent: the loop, its tools and the backends."""
