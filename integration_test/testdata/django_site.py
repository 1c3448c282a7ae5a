"""A Django site with APPEND_SLASH: some routes end in a slash, and some do not."""
import sys
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path

settings.configure(
    ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="test", APPEND_SLASH=True,
    MIDDLEWARE=["django.middleware.common.CommonMiddleware"],
)
ROUTES = {
    "": "home", "docs/": "docs", "docs/index.html": "docs", "leaf": "leaf", "about.html": "about", "about/": "about",
    "plain.html": "plain", "plain": "plain", "Team/": "team", "team/": "team", "Upper/": "upper", "both": "both", "both/": "both",
}
urlpatterns = [path(route, lambda request, name=name: HttpResponse(f"<h1>{name}</h1>")) for route, name in ROUTES.items()]


class Server(ThreadingMixIn, WSGIServer):
    pass


make_server("127.0.0.1", int(sys.argv[1]), get_wsgi_application(), Server).serve_forever()
