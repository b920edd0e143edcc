"""Measures of dependence between assets, and their kernels."""
