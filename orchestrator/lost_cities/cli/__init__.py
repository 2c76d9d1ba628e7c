"""The `lost-cities` command."""
