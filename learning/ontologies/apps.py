from django.apps import AppConfig


class OntologiesConfig(AppConfig):
    name = "learning.ontologies"

    def ready(self) -> None:
        from annotation import jobs

        jobs.handlers["induce"] = jobs.Handler("learning.ontologies.running:induce_in_job", "training")
