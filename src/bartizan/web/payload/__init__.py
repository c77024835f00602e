"""Request bytes -> fields -> decoded words -> graph -> verdict. No I/O."""
