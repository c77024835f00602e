"""`bartizan serve`: the guard as a server, in front of an upstream or beside a proxy."""
