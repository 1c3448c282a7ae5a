"""Writes the articles and their editor."""
import json
from pathlib import Path

from django.contrib.auth.models import User
from library.models import Article

User.objects.create_superuser("editor", password="editor")
for title in json.loads(Path("../titles.json").read_bytes()):
    Article.objects.create(title=title, text=f"The text of {title}.")
