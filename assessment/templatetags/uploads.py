from django import template

from assessment.actions import resumable

register = template.Library()
register.filter("unfinished_uploads", resumable.unfinished)
