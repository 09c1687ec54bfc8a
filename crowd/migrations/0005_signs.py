import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0005_asking_until_sure"),
        ("crowd", "0004_lists_for_open_items"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="counts_signs",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Signs",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("visit", models.PositiveBigIntegerField()),
                ("copies", models.PositiveSmallIntegerField()),
                ("pastes", models.PositiveSmallIntegerField()),
                ("departures", models.PositiveSmallIntegerField()),
                (
                    "attempt",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="signs",
                        to="crowd.attempt",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.item"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("attempt", "item", "visit"), name="one_row_per_visit")
                ],
            },
        ),
    ]
