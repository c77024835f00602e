"""Real engines that say whether a generated attack works. Neither can reach a host or a file."""
