from django.apps import AppConfig


class ProlificConfig(AppConfig):
    name = "prolific"

    def ready(self) -> None:
        from crowd.platforms import PLATFORMS
        from prolific.platform import Prolific

        PLATFORMS[Prolific.name] = Prolific()
