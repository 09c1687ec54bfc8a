from annotation import jobs
from annotation.formats.sources import Source
from annotation.models import Job, Member


def start_comparison(manager: Member, source: Source) -> Job:
    from qc.stats.reading import read_labels

    arguments = {"file": source.name, "labels": read_labels(source)}
    return jobs.enqueue("comparison", manager.study, arguments, by=manager)
