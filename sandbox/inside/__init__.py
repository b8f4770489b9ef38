"""What runs on the far side of the link. It needs Linux, and the standard library alone."""
