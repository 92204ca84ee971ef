"""What every call goes through: checks, operands, outputs, seeds, the stream, and threads."""
