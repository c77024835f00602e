"""Attacks on web services: in single requests, in access logs, and live."""
