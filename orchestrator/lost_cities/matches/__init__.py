"""Identities, the referee, clocks and matches: what the gRPC and web doors open onto."""
