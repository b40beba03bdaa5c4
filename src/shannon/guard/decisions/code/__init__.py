"""Reading source files: what is code and what is prose, what they import and depend on."""
