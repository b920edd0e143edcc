"""Dependence across time: correlograms, whitening, and who leads whom."""
