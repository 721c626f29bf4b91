"""The server's routes, and the pages of the console's frame. Each app lists its own likewise."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from heartwood.console import account, home, safeguards, signing_in
from heartwood.console.pages import GET_AND_POST, POST, Nav, Page, Section, open_to
from heartwood.console.requests import Audience
from heartwood.health import healthz
from heartwood.metrics import metrics

# Under /console/.
pages = [
    *open_to(
        Audience.ANYONE,
        Page("login/", signing_in.sign_in, "login", GET_AND_POST),
        Page("login/code/", signing_in.ask_for_code, "sign_in_code", GET_AND_POST),
        Page("login/sso/", signing_in.begin_single_sign_on, "sso_begin", POST),
        Page("logout/", signing_in.sign_out, "logout", POST),
    ),
    *open_to(
        Audience.SIGNED_IN,
        Page("", home.home, "index"),
        Page("password/", account.change_password, "password_change", GET_AND_POST),
        Page("single-sign-on/", safeguards.link_account, "sso_link", GET_AND_POST),
        Page("two-step/", safeguards.two_step, "two_step", GET_AND_POST),
        Page("two-step/off/", safeguards.end_two_step, "two_step_off", GET_AND_POST),
        Page("timezone/", account.change_timezone, "timezone", GET_AND_POST),
        Page("switch/", account.switch_organization, "switch_organization", POST),
    ),
]
navigation = [Nav("index", "Home", "home", Section.START)]

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("api/v1/", include("memory.urls")),
    path("", include("memory.oauth.urls")),
    path("console/", admin.site.urls),
]
