"""What lets us trust a route. Nothing here imports one."""
