from django import template

from annotation.models import Study
from crowd.models import Batch
from crowd.money import display
from crowd.platforms import PLATFORMS

register = template.Library()
register.filter("money", display)


@register.filter
def crowd_in_pause(study: Study) -> str:
    """What a pause of the study means for its crowd. Empty if no batch is running."""
    running = study.batches.filter(state__in=[Batch.State.OPEN, Batch.State.PAUSED])
    platforms = [PLATFORMS[name] for name in sorted(set(running.values_list("platform_name", flat=True)))]
    if not platforms:
        return ""
    when = "While the study is paused" if study.paused else "If you pause the study"
    note = f"{when}, no new crowd worker is admitted. Those at work can finish and hand in."
    if labels := " and ".join(platform.label for platform in platforms if platform.has_api):
        note += f" Vendler asks {labels} to stop offering the work until you resume."
    return note
