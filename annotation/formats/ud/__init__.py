"""CoNLL-U treebanks, and choosing UDS-E items from them."""
