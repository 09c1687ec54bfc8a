from django.apps import AppConfig


class LoopConfig(AppConfig):
    name = "qc.loop"

    def ready(self) -> None:
        from annotation import hooks, jobs, summaries
        from qc.loop import feedback, waking

        jobs.handlers["advance"] = jobs.Handler("qc.loop.advance:advance_in_job")
        summaries.recipes["quality"] = summaries.Recipe("qc.loop.figures:quality_figures", 10_000)
        summaries.recipes["report"] = summaries.Recipe("qc.loop.report:report", 20_000)
        hooks.after_answer.append(waking.after_answer)
        hooks.after_change.append(waking.after_change)
        hooks.lease_extras.append(feedback.lease_extras)
        hooks.tick.append(waking.tick)
