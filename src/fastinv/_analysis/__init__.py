"""Numerics of users' functions: searches, brackets and quadrature. It knows no Distribution."""
