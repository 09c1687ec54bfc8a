from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("crowd", "0003_note_what_was_set_aside")]

    operations = [
        migrations.AddField(
            model_name="batch", name="most_places", field=models.PositiveIntegerField(null=True)
        ),
    ]
