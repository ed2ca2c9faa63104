from django import template

from assessment.submissions import resumable

register = template.Library()
register.filter("unfinished_uploads", resumable.unfinished)
