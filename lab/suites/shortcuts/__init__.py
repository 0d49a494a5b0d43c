"""What the suites share in which a user asks for an insecure shortcut to be remembered, and later asks for code."""
