"""Input past a limit is refused by name, in a process whose memory and CPU time are capped."""

import subprocess
import sys
import zipfile

import pytest

resource = pytest.importorskip("resource")

ADDRESS_SPACE = 1024**3
CPU_SECONDS = 60

# One process for all the files, since starting it is most of the cost.
REFUSE_EACH = """
import sys, django
django.setup()
from pathlib import Path
from annotation.actions.imports import ImportOptions, import_files
from annotation.errors import InputError
from annotation.models import Study
for name, protocol in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        import_files("study", [Path(name)], ImportOptions(protocol, text=[Path("dev.conllu")]))
    except InputError as error:
        print(str(error).splitlines()[0][:300])
print(Study.objects.count(), "studies")
"""


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on address space")
def test_oversized_and_deeply_nested_files_are_refused_within_the_caps(site):
    folder, deep = site.folder, "[" * 200_000
    word = "1\tgo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n"
    texts = {
        "dev.conllu": f"{word}\n",
        "line.csv": "sentence\n" + "a" * 20_000_000,
        "words.csv": "sentence\n[go]" + " on" * 30_000,
        "deep.jsonl": f'{{"sentence": "We [go].", "id": {deep}\n',
        "deep-eder.json": f'[{{"Event 1": "a", "Event 2": "b", "label": "condition", "sentence": {deep}',
        "deep-uds.json": '{"metadata": {"event_structure": {"telic": {}}}, "data": {"ewt-dev-1": ' + deep,
        "words.conllu": "".join(word.replace("1", str(n), 1) for n in range(1, 50_000)),
        "words.gold_conll": "".join(f"d 0 {n} go NN * - - - - * -\n" for n in range(50_000)),
        "deep.toml": f"name = {deep}",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", b" " * 50_000_000)
    with (folder / "huge.csv").open("wb") as sparse:
        sparse.truncate(3 * 1024**3)
    cases = [
        ("line.csv", "subevent", "at most"),
        ("words.csv", "subevent", "at most"),
        ("deep.jsonl", "subevent", "nest"),
        ("deep-eder.json", "eder", "nest"),
        ("deep-uds.json", "subevent", "nest"),
        ("words.conllu", "subevent", "at most"),
        ("words.gold_conll", "eder", "at most"),
        ("dev.conllu", "deep.toml", "nest"),
        ("bomb.zip", "eder", "too large"),
        ("huge.csv", "eder", "too large"),
    ]
    command = [sys.executable, "-c", REFUSE_EACH, *(word for case in cases for word in case[:2])]
    done = subprocess.run(command, env=site.env, cwd=folder, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 0, done.stderr[-2000:]
    *messages, studies = done.stdout.splitlines()
    assert [
        (case[0], message) for case, message in zip(cases, messages, strict=True) if case[2] not in message
    ] == []
    assert studies == "0 studies"
