"""One table of every feature through every interface, as whole programs."""
