from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import hooks, jobs
        from annotation.actions import queue

        jobs.handlers["import"] = jobs.Handler("annotation.actions.uploads:import_upload")
        jobs.handlers["slots"] = jobs.Handler("annotation.actions.slots:balance_in_job")
        jobs.handlers["summary"] = jobs.Handler("annotation.summaries:refresh_in_job")
        hooks.tick.append(queue.expire_overdue)
