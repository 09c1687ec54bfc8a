from collections.abc import Mapping
from itertools import count
from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest
from django.utils.text import slugify

from annotation.actions.people import find_user, folded
from annotation.models import User


def free_username(name: str) -> str:
    stem = slugify(name.partition("@")[0], allow_unicode=True)[:140] or "member"
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in candidates if not find_user(name))


def stored_name(typed: str) -> str:
    """One spelling for all that differ in case: the account's own, if there is an account."""
    user = find_user(typed)
    return user.username if user else folded(typed)


def counted_name(request: HttpRequest, credentials: Mapping[str, Any] | None) -> str:
    """The name whose wrong passwords django-axes counts."""
    return stored_name((credentials or request.POST).get("username", ""))


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "The username or the password is wrong. Case counts in the password only."
    }

    def clean_username(self) -> str:
        return stored_name(self.cleaned_data["username"])


class JoinForm(forms.ModelForm):
    """A new account or, given an instance, its new password. With `reset`, that cannot be left empty."""

    new_password = forms.CharField(
        label="Password",
        required=False,
        strip=False,
        max_length=200,
        validators=[validate_password],
        # Since it is optional, a password dropped after an error would leave the account without one.
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        help_text="Optional. You need one to sign in from another browser, and can set it later.",
    )

    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def __init__(self, *args: Any, reset: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_reset = reset or (bool(self.instance.pk) and self.instance.has_usable_password())
        if self.is_reset:
            field = self.fields["new_password"]
            field.label, field.required = "New password", True
            field.help_text = "At least 8 characters. It signs you out of every other browser."

    def clean_username(self) -> str:
        username = self.cleaned_data["username"]
        holder = find_user(username)
        if holder and holder.pk != self.instance.pk:
            raise forms.ValidationError(
                "This username is taken. If it is yours, sign in and open the link again."
            )
        return username

    def save(self, commit: bool = True) -> Any:
        if self.cleaned_data["new_password"] or not self.instance.pk:
            self.instance.set_password(self.cleaned_data["new_password"] or None)
        return super().save(commit)
