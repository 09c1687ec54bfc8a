"""Tables as people make them in a spreadsheet."""
