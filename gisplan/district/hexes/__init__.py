"""The H3 cells of a district: their shapes, labels, quarters and fabric."""
