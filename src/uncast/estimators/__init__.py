"""Ways to find the light in a preview."""
