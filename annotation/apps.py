from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import hooks, jobs, summaries
        from annotation.actions import archiving, queue

        jobs.handlers["import"] = jobs.Handler("annotation.actions.uploads:import_upload", "bulk")
        jobs.handlers["preview"] = jobs.Handler("annotation.actions.uploads:preview_upload", "bulk")
        jobs.handlers["slots"] = jobs.Handler("annotation.actions.slots:balance_in_job", "bulk")
        jobs.handlers["faults"] = jobs.Handler("annotation.actions.faults:withdraw_in_job", "bulk")
        jobs.handlers["order"] = jobs.Handler("annotation.actions.slots:reorder_in_job", "bulk")
        jobs.handlers["set-aside"] = jobs.Handler("annotation.actions.setting_aside:follow_in_job", "bulk")
        jobs.handlers["mark-machine"] = jobs.Handler("annotation.actions.machines:follow_in_job", "bulk")
        jobs.handlers["hand-over"] = jobs.Handler("annotation.actions.machine_uses:follow_in_job", "bulk")
        jobs.handlers["withdraw"] = jobs.Handler("annotation.actions.withdrawal:withdraw_in_job", "bulk")
        jobs.handlers["delete"] = jobs.Handler("annotation.actions.archiving:delete_in_job", "bulk")
        jobs.handlers["summary"] = jobs.Handler("annotation.summaries:refresh_in_job", "bulk")
        summaries.recipes["members"] = summaries.Recipe("annotation.queue.counts:member_counts", 200_000)
        hooks.study_folders.append("annotation.actions.uploads:folders_of")
        hooks.tick.append(queue.expire_overdue)
        hooks.tick.append(archiving.resume_deletions)
