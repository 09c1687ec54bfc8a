from itertools import count
from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.utils.text import slugify

from annotation.models import User


def free_username(name: str) -> str:
    stem = slugify(name.partition("@")[0], allow_unicode=True)[:140] or "member"
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in candidates if not User.objects.filter(username__iexact=name).exists())


class JoinForm(forms.ModelForm):
    new_password = forms.CharField(
        label="Password",
        required=False,
        strip=False,
        max_length=200,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Optional. You need one to sign in from another browser, and can set it later.",
    )

    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_reset = bool(self.instance.pk) and self.instance.has_usable_password()
        if self.is_reset:
            field = self.fields["new_password"]
            field.label, field.required = "New password", True
            field.help_text = "At least 8 characters. It signs you out of every other browser."

    def clean_username(self) -> str:
        username = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=username).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(
                "This username is taken. If it is yours, sign in and open the link again."
            )
        return username

    def save(self, commit: bool = True) -> Any:
        if self.cleaned_data["new_password"] or not self.instance.pk:
            self.instance.set_password(self.cleaned_data["new_password"] or None)
        return super().save(commit)
