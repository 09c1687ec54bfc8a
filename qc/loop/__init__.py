"""The quality loop: screening, stages, inspection, expert review, rework, audit and a final check."""
