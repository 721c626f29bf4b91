"""A session names the backend that began it, and counts only while the settings list that one."""

from typing import Any

from django.conf import settings
from django.contrib.auth.backends import BaseBackend

from heartwood.models import User

BY_PASSWORD = "django.contrib.auth.backends.ModelBackend"
BY_PROVIDER = "heartwood.sign_in.backends.ProviderBackend"


class ProviderBackend(BaseBackend):
    def get_user(self, user_id: Any) -> User | None:
        linked = User.objects.filter(is_active=True, identities__issuer=settings.OIDC_ISSUER)
        return linked.filter(id=user_id).first()
