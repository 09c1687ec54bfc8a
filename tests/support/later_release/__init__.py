"""An app that a later release might add: awkward columns, a data migration, and a job that waits."""
