"""Results as sections of words, figures and tables, and those sections as one HTML file.

The dashboard shows the same sections.
"""
