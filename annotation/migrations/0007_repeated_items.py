import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0006_rounds_and_machines'),
    ]

    operations = [
        migrations.AddField(
            model_name='intake',
            name='repeated',
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.CreateModel(
            name='Repeat',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('intake', models.ForeignKey(db_constraint=False, on_delete=django.db.models.deletion.CASCADE, related_name='repeats', to='annotation.intake')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='repeats', to='annotation.item')),
            ],
        ),
    ]
