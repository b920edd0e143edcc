"""From files, downloads and simulations to returns on one calendar."""
