from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0007_repeated_items"),
    ]

    operations = [
        migrations.AddField(
            model_name="intake",
            name="sampled",
            field=models.BooleanField(default=False),
        ),
    ]
