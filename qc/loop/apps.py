from django.apps import AppConfig


class LoopConfig(AppConfig):
    name = "qc.loop"

    def ready(self) -> None:
        from annotation import hooks, jobs, summaries
        from qc import final_labels
        from qc.facts.topics import TOPICS
        from qc.loop import replication, screening
        from qc.loop.models import plan_of
        from qc.loop.review import feedback
        from qc.loop.scheduling import waking

        final_labels.tolerances.append(plan_of)
        TOPICS["qc.loop.reporting.conduct"] = 20
        TOPICS["qc.loop.reporting.agreeing"] = 30
        TOPICS["qc.loop.reporting.correctness"] = 50
        TOPICS["qc.loop.reporting.machine_words"] = 55
        jobs.handlers["advance"] = jobs.Handler("qc.loop.scheduling.advance:advance_in_job")
        jobs.handlers[replication.KEY] = jobs.Handler("qc.loop.replication:decide_in_job", "bulk")
        jobs.handlers["planner"] = jobs.Handler("qc.loop.simulation.planner:compare_in_job", "bulk")
        summaries.recipes["quality"] = summaries.Recipe("qc.loop.reporting.figures:quality_figures", 10_000)
        summaries.recipes["report"] = summaries.Recipe("qc.loop.reporting.report:report", 20_000)
        summaries.recipes["machines"] = summaries.Recipe("qc.loop.reporting.machines:machine_figures", 10_000)
        summaries.recipes["doubts"] = summaries.Recipe("qc.loop.reporting.machines:doubted_labels", 4000)
        hooks.answer_checks.append(screening.check_training)
        hooks.after_answer.append(waking.after_answer)
        hooks.after_change.append(waking.after_change)
        hooks.after_import.append(replication.decide_all)
        hooks.when_idle.append(replication.decide_recent)
        hooks.lease_extras.append(feedback.lease_extras)
        hooks.tick.append(waking.tick)
        hooks.tick.append(replication.tick)
