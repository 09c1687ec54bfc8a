"""A whole site in one zip file, which any later release restores into either database.

manifest.json        the format's version, the migrations applied, each table's columns, the secret key
tables/NAME.jsonl    one JSON array for each row
files/PATH           the data folder
"""
