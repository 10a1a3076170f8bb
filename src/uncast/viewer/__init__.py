"""A local page on which to compare, adjust and export corrections."""
