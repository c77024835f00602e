"""The kernels that find the parts of a log line. Nothing is unescaped here."""
