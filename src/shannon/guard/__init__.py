"""What stops an action: the permission gate, recorded decisions and the sandbox."""
