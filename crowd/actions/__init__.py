"""Every write to batches, attempts and the ledger. Locks go study, batch, member, lease, slot."""
