from django.apps import AppConfig


class QcConfig(AppConfig):
    name = "qc"

    def ready(self) -> None:
        from annotation import hooks, jobs, summaries
        from qc.facts.topics import TOPICS

        TOPICS.update({"qc.facts.corpus": 10, "qc.facts.labels": 40, "qc.facts.timing": 60})
        jobs.handlers["export"] = jobs.Handler("qc.exports:export_in_job", "bulk")
        jobs.handlers["derive"] = jobs.Handler("qc.deriving.actions:derive_in_job", "bulk")
        jobs.handlers["withdraw-changed"] = jobs.Handler("qc.deriving.actions:withdraw_in_job", "bulk")
        jobs.handlers["copy"] = jobs.Handler("qc.rounds.actions:copy_in_job", "bulk")
        hooks.study_folders.append("qc.exports:folders_of")
        summaries.recipes["labels"] = summaries.Recipe("qc.distribution:label_distribution", 4000)
