"""The entry test for a bot: awkward positions and timing here, then faults on a real server."""
