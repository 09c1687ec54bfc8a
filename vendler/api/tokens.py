"""A person's own tokens."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.actions import people
from annotation.models import Token
from annotation.models.people import digest
from vendler.api.base import Body, Routes, account_of


class TokenReply(s.ModelSerializer):
    study = s.CharField(source="member.study.slug", allow_null=True, help_text="Null for a personal token.")

    class Meta:
        model = Token
        fields = ("id", "name", "study", "created")


class NewToken(Body):
    name = s.CharField()
    id = s.IntegerField(read_only=True)
    token = s.CharField(read_only=True, help_text="Shown this once.")


class Tokens(mixins.ListModelMixin, Routes):
    """It takes a personal token, or a browser's session."""

    queryset = Token.objects.none()
    serializer_class = TokenReply
    lookup_url_kwarg = "token_id"

    def get_queryset(self) -> QuerySet[Token]:
        return people.tokens_of(account_of(self.request))

    @extend_schema(request=NewToken, responses={201: NewToken})
    def create(self, request: Request) -> Response:
        secret = people.new_personal_token(account_of(request), self.body(NewToken)["name"])
        made = Token.objects.get(digest=digest(secret))
        return Response({"id": made.pk, "name": made.name, "token": secret}, 201)

    def destroy(self, request: Request, token_id: int) -> Response:
        people.revoke_token(account_of(request), self.get_object().pk)
        return Response(status=204)
