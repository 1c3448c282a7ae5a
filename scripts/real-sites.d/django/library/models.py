from django.db import models
from django.urls import reverse


class Article(models.Model):
    title = models.CharField(max_length=100, unique=True)
    text = models.TextField()

    class Meta:
        ordering = ["id"]

    def __str__(self):
        return self.title

    def get_absolute_url(self):
        return reverse("article", args=[self.title])
