"""The client side: connecting to a server and running bots."""
