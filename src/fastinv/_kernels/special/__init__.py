"""Special functions on vectors, as inline code that knows no block."""
