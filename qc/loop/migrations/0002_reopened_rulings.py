from typing import Any

from django.db import migrations, models


def look_again(apps: Any, schema_editor: Any) -> None:
    """A plan that had finished may hold a final check that reached nobody, which an advance now refers."""
    apps.get_model("loop", "Loop").objects.filter(finished=True).update(ended=True, finished=False)


def find_unadmitted(apps: Any, schema_editor: Any) -> None:
    """Removed annotators who neither passed the test nor annotated were still candidates."""
    passed = apps.get_model("loop", "Verdict").objects.filter(level="screening", decision="passed")
    annotations = apps.get_model("annotation", "Judgement")._base_manager.filter(level="annotation")
    removed = apps.get_model("annotation", "Member").objects.filter(status="removed", role="annotator")
    removed.exclude(study__plan="none").exclude(pk__in=passed.values("member")).exclude(
        pk__in=annotations.values("member")
    ).update(unadmitted=True)


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0004_restore_what_was_there'),
        ('loop', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='loop',
            name='ended',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='referral',
            name='reopened',
            field=models.CharField(blank=True, choices=[('split', 'The inspectors were split'), ('tie', 'The annotators were tied'), ('dispute', 'The annotator disputed the reference'), ('unresolved', 'Rework did not settle it'), ('absent', 'The annotator could not rework it'), ('final_check', 'The final check differed'), ('sent', 'A manager sent it'), ('reopened', 'A manager asked for a new ruling')], max_length=12),
        ),
        migrations.AddField(
            model_name='referral',
            name='round',
            field=models.PositiveSmallIntegerField(default=1),
        ),
        migrations.AlterField(
            model_name='referral',
            name='reason',
            field=models.CharField(choices=[('split', 'The inspectors were split'), ('tie', 'The annotators were tied'), ('dispute', 'The annotator disputed the reference'), ('unresolved', 'Rework did not settle it'), ('absent', 'The annotator could not rework it'), ('final_check', 'The final check differed'), ('sent', 'A manager sent it'), ('reopened', 'A manager asked for a new ruling')], max_length=12),
        ),
        migrations.RunPython(look_again, migrations.RunPython.noop),
        migrations.RunPython(find_unadmitted, migrations.RunPython.noop),
    ]
