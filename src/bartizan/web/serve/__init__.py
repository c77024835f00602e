"""`bartizan serve`: the guard as a reverse proxy, or as another proxy's forward-auth service."""
