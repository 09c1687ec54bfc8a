from django.apps import AppConfig


class CrowdConfig(AppConfig):
    name = "crowd"

    def ready(self) -> None:
        from annotation import hooks, jobs
        from crowd import debts, sync
        from crowd.actions import batches
        from crowd.open_link import OpenLink
        from crowd.platforms import PLATFORMS
        from qc.facts.topics import TOPICS

        PLATFORMS[OpenLink.name] = OpenLink()
        TOPICS["crowd.pay"] = 70
        jobs.handlers["batch"] = jobs.Handler("crowd.sync:run")
        jobs.handlers["leave-group"] = jobs.Handler("crowd.actions.erasure:leave_group")
        hooks.after_change.append(batches.follow_study)
        hooks.deletion_checks.append(debts.check_nothing_is_owed)
        hooks.tick.append(sync.tick)
