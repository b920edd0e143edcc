"""How diversified a portfolio is, and what would change that."""
