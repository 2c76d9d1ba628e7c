"""Translation between the engine's values and protobuf."""
