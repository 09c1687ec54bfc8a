"""The quality loop: screening, stages, inspection, expert review, rework and audits."""
