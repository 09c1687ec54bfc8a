from django.apps import AppConfig


class AgreementConfig(AppConfig):
    name = "qc.agreement"

    def ready(self) -> None:
        from annotation import hooks, jobs, summaries
        from qc.agreement import uploads

        summaries.recipes["agreement"] = summaries.Recipe("qc.agreement.figures:study_report", 1000)
        summaries.recipes["annotator-weights"] = summaries.Recipe("qc.agreement.figures:fit", 2000)
        jobs.handlers["comparison"] = jobs.Handler("qc.agreement.figures:compare_in_job", "training")
        jobs.handlers[uploads.KIND] = jobs.Handler("qc.agreement.uploads:compute", "bulk")
        hooks.tick.append(uploads.clear_expired)
