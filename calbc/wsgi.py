from django.core.wsgi import get_wsgi_application

from calbc.management import use_settings

use_settings()
application = get_wsgi_application()
