"""Networks, losses, simulation, the training loop and export: the only part of uncast that uses torch."""
