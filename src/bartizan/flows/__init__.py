"""Attacks in network flows: from captures, sensors' logs and flow tables to alerts."""
