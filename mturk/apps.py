from django.apps import AppConfig


class MTurkConfig(AppConfig):
    name = "mturk"

    def ready(self) -> None:
        from annotation.formats.registry import READERS, Reader
        from crowd.platforms import PLATFORMS
        from mturk.platform import MTurk

        PLATFORMS[MTurk.name] = MTurk()
        READERS["mturk"] = Reader("MTurk batch results", "mturk.results")
        # The table reader takes any CSV file, so it stays last.
        READERS["table"] = READERS.pop("table")
