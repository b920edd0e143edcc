"""Trees and groups of assets."""
