import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0003_rendered_guidelines'),
    ]

    operations = [
        migrations.AddField(
            model_name='member',
            name='unadmitted',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='member',
            name='writes',
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='study',
            name='writes',
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name='slot',
            name='state',
            field=models.CharField(choices=[('held', 'Held'), ('open', 'Open'), ('leased', 'Leased'), ('done', 'Done'), ('cancelled', 'Cancelled'), ('shelved', 'Shelved')], default='open', max_length=10),
        ),
        migrations.CreateModel(
            name='SetAside',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('standing', models.CharField(choices=[('current', 'Current'), ('pending', 'Pending'), ('superseded', 'Superseded'), ('surplus', 'Surplus'), ('excluded', 'Set aside')], max_length=10)),
                ('quota', models.PositiveIntegerField(null=True)),
                ('exclusion', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='set_aside', to='annotation.exclusion')),
                ('judgement', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.judgement')),
            ],
        ),
        migrations.AlterField(
            model_name='judgement',
            name='standing',
            field=models.CharField(choices=[('current', 'Current'), ('pending', 'Pending'), ('superseded', 'Superseded'), ('surplus', 'Surplus'), ('excluded', 'Set aside')], default='current', max_length=10),
        ),
        migrations.AlterField(
            model_name='study',
            name='plan',
            field=models.CharField(choices=[('none', 'None: invited people start at once'), ('eder', 'EDeR: screening, inspectors, an expert and audits'), ('uds', 'UDS: a short test, then several judgements an item')], default='none', max_length=10),
        ),
    ]
