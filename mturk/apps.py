from django.apps import AppConfig


class MTurkConfig(AppConfig):
    name = "mturk"

    def ready(self) -> None:
        from annotation.formats.registry import READERS, Reader, Sureness
        from crowd.platforms import PLATFORMS
        from mturk.platform import MTurk

        PLATFORMS[MTurk.name] = MTurk()
        READERS["mturk"] = Reader("MTurk batch results", "mturk.results", sureness=Sureness.LIKELY)
