"""From a light and an edit to new pixels: the formulas, their tables, and the kernel."""
