"""The rules, the full state, one seat's view, deals and records."""
