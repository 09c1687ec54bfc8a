"""The `vendler` command: Django's, with a short list of what matters here."""

import io
import os
import sys

USAGE = """\
usage: vendler COMMAND [options]

Start
  demo       Start ready studies, and print a sign-in link for each role
  serve      Run the site
  account    Print a link that creates an account or resets its password

Run a study
  import     Add text, a corpus, a table or annotations to a study
  derive     Make a study from the spans that were marked in another
  invite     Add someone to a study
  machine    Add a machine to a study, or mark a member as one
  status     Count a study's items, judgements and open slots
  export     Write a study's dataset to a file

Change your mind
  withdraw   Take items out of a study, or put them back
  setaside   Set aside an import or a member's imported labels
  copy       Make a study's next round
  archive    Close a study, or bring it back
  delete     Delete an archived study for good

Check and learn
  agreement  Krippendorff's alpha and more, for a study or any table
  simulate   Try a quality plan on simulated people
  replay     Try asking until sure on a table of recorded answers
  report     Write a study's quality report
  train      Train a study's classifier
  prelabel   Have a language model answer a study's items, as a machine
  refine     Prune non-argument events from an SRL system's spans
  induce     Induce event, entity, role and relation types

Look after the site
  backup     Copy everything into one file, while the site runs
  restore    Bring a backup back
  migrate    Bring a PostgreSQL database up to date

`vendler COMMAND --help` gives a command's options. `vendler help --commands` also lists Django's.\
"""


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(USAGE)
        return
    if sys.argv[1:] == ["--version"]:
        from importlib.metadata import version

        print(version("vendler"))
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results quote users' text, which a terminal's encoding may lack.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Not setdefault: another Django project's setting may be in the shell.
    os.environ["DJANGO_SETTINGS_MODULE"] = "vendler.settings"
    from django.core.management import execute_from_command_line

    execute_from_command_line(["vendler", *sys.argv[1:]])
