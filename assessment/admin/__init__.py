"""The records behind the organisers' pages. A round's steps are taken there, and not here."""

from allauth.account import admin as _allauth_admin  # noqa: F401 (registers what is taken out below)
from allauth.account.models import EmailAddress
from django.contrib import admin
from django.contrib.auth.models import Group
from knox import admin as _knox_admin  # noqa: F401
from knox.models import AuthToken

from assessment.admin import accounts, round_records  # noqa: F401

admin.site.site_header = admin.site.site_title = "calbc"
admin.site.index_title = "Records"
admin.site.index_template = "admin/assessment/start.html"
admin.site.unregister([Group, AuthToken, EmailAddress])
