"""The gRPC door onto `matches`."""
