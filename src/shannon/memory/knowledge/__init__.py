"""The knowledge base: active context, work log, learnings, and a page for each project."""
