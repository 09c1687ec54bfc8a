from pkgutil import resolve_name

from django.apps import AppConfig


class VendlerConfig(AppConfig):
    name = "vendler"

    def ready(self) -> None:
        from annotation import hooks, jobs

        jobs.handlers["housekeeping"] = jobs.Handler("vendler.housekeeping:clean_up", "bulk")
        hooks.tick.append(lambda: resolve_name("vendler.housekeeping:on_tick")())
