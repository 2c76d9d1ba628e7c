"""Code generated from proto/ by `make protos`."""
