"""Importing text with a parser: speed beside bare `nlp.pipe`, and peak memory.

python -m benchmarks.text_import CONLLU... [--words 100000 1000000]

The text is the treebanks' own, a file to each document and five sentences to a paragraph. Where it has to be
repeated, one word in ten gets new letters, so that the vocabulary grows faster than a real corpus's does.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

PARSER = "en_core_web_sm"
BARE = """
import pathlib, sys, time, spacy
texts = [p for file in sorted(pathlib.Path(sys.argv[1]).iterdir()) for p in file.read_text().split("\\n\\n")]
nlp = spacy.load(sys.argv[2])
start = time.process_time()
for doc in nlp.pipe(texts):
    pass
print(time.process_time() - start)
"""


def write_texts(treebanks: list[Path], words: int, folder: Path) -> None:
    lines = (line for path in treebanks for line in path.read_text(encoding="utf-8").splitlines())
    sentences = [line.removeprefix("# text = ").split() for line in lines if line.startswith("# text = ")]
    for number in count():
        turn, index = divmod(number, len(sentences))
        tag = "".join(chr(ord("a") + int(digit)) for digit in str(number)) if turn else ""
        sentence = [word + tag if n % 10 == 5 else word for n, word in enumerate(sentences[index])]
        with (folder / f"{number // 50:05}.txt").open("a", encoding="utf-8") as out:
            out.write(" ".join(sentence) + ("\n\n" if number % 5 == 4 else " "))
        if (words := words - len(sentence)) <= 0:
            return


def measure(*arguments: object, data: Path) -> tuple[str, float, int]:
    """A Python process's output, its seconds of CPU, and its peak memory in MB."""
    env = os.environ | {"VENDLER_DATA": str(data), "OMP_NUM_THREADS": "1"}
    with subprocess.Popen([sys.executable, *map(str, arguments)], env=env, stdout=subprocess.PIPE) as child:
        assert child.stdout
        output = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments[:3]} failed.")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebanks", nargs="+", type=Path)
    parser.add_argument("--words", nargs="+", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--bare", type=int, default=100_000, help="run nlp.pipe up to this many words")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        measure("manage.py", "account", "me", data=data)  # Sets up the database.
        for words in options.words:
            (folder := Path(scratch, str(words))).mkdir()
            write_texts(options.treebanks, words, folder)
            command = ("import", f"s{words}", folder, "--protocol", "eder", "--parser", PARSER, "--json")
            output, seconds, peak = measure("manage.py", *command, data=data)
            print(
                f"{words:,} words: {json.loads(output)['items']:,} items, {seconds:.1f} s of CPU, {peak} MB"
            )
            if words <= options.bare:
                output, whole, peak = measure("-c", BARE, folder, PARSER, data=data)
                print(f"  nlp.pipe alone: {float(output):.1f} s; with loading {whole:.1f} s, {peak} MB")
                print(f"  the whole import runs at {float(output) / seconds:.2f} times the speed of nlp.pipe")


if __name__ == "__main__":
    main()
