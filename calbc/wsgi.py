from importlib import import_module
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from calbc.management import use_settings


def _load() -> WSGIApplication:
    use_settings()
    django = get_wsgi_application()
    # Django would load the views during the first request of each process.
    import_module(settings.ROOT_URLCONF)

    from calbc.turns import taking_turns  # It needs the models, which are only now loaded.

    return taking_turns(django)


application = _load()
