"""Quality control: final labels, agreement, screening, inspection and audits."""
