"""The web page: a thin door onto matches/, as rpc/ is."""
