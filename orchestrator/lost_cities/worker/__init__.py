"""Takes training jobs from Redis, trains them, and registers the policies that pass the gate."""
