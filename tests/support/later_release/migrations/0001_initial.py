import django.db.models.deletion
from django.db import migrations, models


def one_for_each_study(apps, schema_editor):
    for study in apps.get_model("annotation", "Study").objects.all():
        apps.get_model("later_release", "Oddity").objects.create(study=study, order=study.slug)


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotation", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Oddity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("order", models.TextField(default="")),
                ("blob", models.BinaryField(null=True)),
                ("day", models.DateField(null=True)),
                ("clock", models.TimeField(null=True)),
                ("span", models.DurationField(null=True)),
                ("money", models.DecimalField(decimal_places=4, max_digits=12, null=True)),
                ("uuid", models.UUIDField(null=True)),
                ("share", models.FloatField(null=True)),
                ("data", models.JSONField(null=True)),
                ("members", models.ManyToManyField(related_name="+", to="annotation.member")),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.study"
                    ),
                ),
                (
                    "twin",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="later_release.oddity",
                    ),
                ),
            ],
        ),
        migrations.RunPython(one_for_each_study),
    ]
