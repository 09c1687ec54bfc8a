from django.apps import AppConfig


class ClassifiersConfig(AppConfig):
    name = "learning.classifiers"

    def ready(self) -> None:
        from annotation import hooks, jobs
        from learning.classifiers import schedule
        from qc.loop.review import guidance

        jobs.handlers[schedule.JOB] = jobs.Handler("learning.classifiers.actions:train_in_job", "training")
        hooks.study_folders.append("learning.classifiers.models:folders_of")
        hooks.tick.append(schedule.retrain_due)
        guidance.rankers.append("learning.classifiers.ranking:rank")
