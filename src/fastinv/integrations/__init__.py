"""Adapters for other libraries. Each module imports its library, and so is imported by name."""
