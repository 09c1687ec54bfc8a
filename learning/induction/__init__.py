"""Event, entity, role and relation types induced from UDS annotations. Imports no Django."""
