from django import template

from crowd.money import display

register = template.Library()
register.filter("money", display)
