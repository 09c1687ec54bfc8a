"""The OpenAPI description."""

from drf_spectacular.authentication import TokenScheme
from drf_spectacular.views import SpectacularAPIView


class MemberTokenScheme(TokenScheme):
    target_class = "annotation.api.auth.MemberToken"
    match_subclasses = False


schema = SpectacularAPIView.as_view()
