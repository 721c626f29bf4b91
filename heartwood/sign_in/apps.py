from django.apps import AppConfig


class AllauthAccountConfig(AppConfig):
    """allauth's OpenID Connect client imports this app's models, which stay empty.

    The stock configuration insists on a middleware for allauth's own pages, and none is served.
    """

    name = "allauth.account"
    default_auto_field = "django.db.models.AutoField"
