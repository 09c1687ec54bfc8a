from django.db import models


class Oddity(models.Model):
    study = models.ForeignKey("annotation.Study", models.CASCADE, related_name="+")
    twin = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    members = models.ManyToManyField("annotation.Member", related_name="+")
    order = models.TextField(default="")
    blob = models.BinaryField(null=True)
    day = models.DateField(null=True)
    clock = models.TimeField(null=True)
    span = models.DurationField(null=True)
    money = models.DecimalField(max_digits=12, decimal_places=4, null=True)
    uuid = models.UUIDField(null=True)
    share = models.FloatField(null=True)
    data = models.JSONField(null=True)
