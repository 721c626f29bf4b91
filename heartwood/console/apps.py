from django.contrib.admin.apps import SimpleAdminConfig


class ConsoleConfig(SimpleAdminConfig):
    """Does not load `admin` modules: the stock ones list every tenant's users."""

    default_site = "heartwood.console.site.ConsoleSite"
