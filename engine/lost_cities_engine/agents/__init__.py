"""Players: the bot protocol, the built-in agents and their lookup by name."""
