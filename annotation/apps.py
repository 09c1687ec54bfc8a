from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import hooks, jobs
        from annotation.actions import queue

        jobs.handlers["import"] = jobs.Handler("annotation.actions.uploads:import_upload", "bulk")
        jobs.handlers["slots"] = jobs.Handler("annotation.actions.slots:balance_in_job", "bulk")
        jobs.handlers["summary"] = jobs.Handler("annotation.summaries:refresh_in_job", "bulk")
        hooks.tick.append(queue.expire_overdue)
