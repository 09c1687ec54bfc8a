"""The Machines page: what a study lets its machines do, and what came of it."""
