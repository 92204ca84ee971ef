"""The named families, one group a file."""
