"""A lot's way through inspection, the expert, the gate and the audit; then rulings and the final check."""
