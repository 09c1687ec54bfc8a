from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0007_repeated_items'),
        ('loop', '0003_asking_until_sure'),
    ]

    operations = [
        migrations.AddField(
            model_name='draw',
            name='missed',
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name='draw',
            index=models.Index(condition=models.Q(('missed', True)), fields=['sample'], name='missed_draws'),
        ),
    ]
