from django.contrib import admin
from django.contrib.auth.views import LoginView
from django.contrib.sitemaps import GenericSitemap
from django.contrib.sitemaps.views import sitemap
from django.urls import path
from django.views.generic import DetailView, ListView, TemplateView

from .models import Article


class ArticleList(ListView):
    paginate_by = 4

    def get_queryset(self):
        return Article.objects.filter(text__contains=self.request.GET.get("q", ""))


admin.site.register(Article)
article = DetailView.as_view(model=Article, slug_field="title")

urlpatterns = [
    path("", TemplateView.as_view(template_name="library/base.html")),
    path("articles/", ArticleList.as_view()),
    path("articles/<path:slug>/", article, name="article"),
    path("a/<int:pk>/", article),
    path("accounts/login/", LoginView.as_view()),
    path("admin/", admin.site.urls),
    path("sitemap.xml", sitemap, {"sitemaps": {"articles": GenericSitemap({"queryset": Article.objects.all()})}}),
]
