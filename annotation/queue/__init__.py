"""Who gets which slot next, and how many are left. These only read; `actions.queue` hands slots out."""
