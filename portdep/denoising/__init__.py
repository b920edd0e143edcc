"""Denoised correlation matrices, and how to judge them."""
