from django.apps import AppConfig


class PrelabellingConfig(AppConfig):
    name = "learning.prelabelling"

    def ready(self) -> None:
        from annotation import jobs
        from learning.prelabelling.actions import JOB

        jobs.handlers[JOB] = jobs.Handler("learning.prelabelling.running:work_in_job", "training")
