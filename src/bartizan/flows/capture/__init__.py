"""Capture files -> packets -> flows with CICFlowMeter's features."""
