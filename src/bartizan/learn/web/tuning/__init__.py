"""Adapt the payload model to one site, from that site's access logs."""
