import re
from typing import Any

from django import forms
from django.forms import model_to_dict

from annotation.errors import InputError
from annotation.models import Study
from annotation.models.studies import MAX_REPLICAS
from crowd.demand import MAX_PLACES
from crowd.models import Batch, new_token
from crowd.money import MAX_CENTS, decimal_text, parse_amount
from crowd.platforms import Platform

CONSENT = """\
You will read short texts and answer questions about them, for research on language.

We store your answers, the time that they take, and your name or worker id, which we need to credit you. \
The answers may be published under a pseudonym. Your name or id is not published.

Taking part is voluntary, and you may stop at any time. To withdraw later and have your data erased, write \
to us where you found this work."""


class AmountField(forms.CharField):
    """Typed in major units, cleaned to cents."""

    widget = forms.TextInput(attrs={"inputmode": "decimal", "autocomplete": "off"})

    def prepare_value(self, value: Any) -> Any:
        return decimal_text(value) if isinstance(value, int) else value

    def clean(self, value: Any) -> int:
        try:
            cents = parse_amount(super().clean(value))
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        if cents > MAX_CENTS:
            raise forms.ValidationError(f"An amount can be {MAX_CENTS // 100:,} at most.")
        return cents


def _text(rows: int, **options: Any) -> forms.CharField:
    return forms.CharField(widget=forms.Textarea(attrs={"rows": rows}), **options)


def _number(label: str, most: int, help_text: str = "", **options: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=1, max_value=most, help_text=help_text, **options)


class BatchForm(forms.Form):
    title = forms.CharField(max_length=128)
    description = _text(2, max_length=2000)
    consent = _text(
        7, max_length=20_000, help_text="Markdown. Put in the text that your ethics review approved."
    )
    counts_signs = forms.BooleanField(
        label="Count how often workers copy the text, paste, or leave the tab",
        help_text="Possible signs of a language model, shown when you review. They reject nobody.",
        required=False,
    )
    audience = forms.ChoiceField(label="Who may take part", choices=Batch.Audience.choices)
    list_length = _number("Items in a list", 200, "What one worker answers for one reward.")
    per_item = _number("Judgements per item", MAX_REPLICAS, "The launch makes this the study's setting.")
    wanted = _number("Lists", MAX_PLACES, "Empty: as many as the open items need.", required=False)
    minutes = _number("Minutes for a list", 600, "Your estimate, with the guidelines and any test.")
    currency = forms.ChoiceField()
    reward = AmountField(label="Reward for a list")
    budget = AmountField(label="Budget cap", help_text="For rewards, bonuses and fees together.")
    auto_approve = forms.BooleanField(label="Approve and pay finished lists automatically", required=False)
    days = _number("Days until it closes", 365)
    lists_per_worker = _number("Lists per worker", MAX_PLACES, "Empty: no limit.", required=False)
    at_once = _number("Unconfirmed attempts at once", 10_000, "Bounds what made-up worker ids can hold.")
    countries = forms.CharField(required=False, help_text="Two-letter codes, such as US GB. Empty: anywhere.")
    min_approval = _number("Least approval rate, in percent", 100, required=False)

    SECTIONS = {
        "The work": ("audience", "list_length", "per_item", "wanted", "minutes"),
        "Money": ("currency", "reward", "budget", "auto_approve"),
        "What workers read": ("title", "description", "consent", "counts_signs"),
        "Limits": ("days", "lists_per_worker", "at_once", "countries", "min_approval"),
    }

    def __init__(self, study: Study, platform: Platform, draft: Batch | None, data: Any = None) -> None:
        initial = model_to_dict(draft, list(self.base_fields)) if draft else _defaults(study, platform)
        if draft and draft.fitted:
            del initial["wanted"]
        super().__init__(data, initial=initial | {"countries": " ".join(initial.get("countries", ()))})
        self.platform = platform
        # A draft on a platform has been given its account's currency.
        currencies = [draft.currency] if draft and platform.has_api else platform.currencies
        self.fields["currency"] = forms.ChoiceField(choices=[(code, code) for code in currencies])
        if study.certainty is not None:
            per_item, wanted = self.fields["per_item"], self.fields["wanted"]
            per_item.label, wanted.label = "Most judgements per item", "Most lists"
            wanted.help_text = "Lists are offered as items stay open. Empty: as many as they can need."
        unused = [] if platform.filters_workers else ["countries", "min_approval"]
        unused += ["audience"] * (study.plan == Study.Plan.NONE) + ["auto_approve"] * (not platform.has_api)
        for name in unused:
            del self.fields[name]

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [
            (title, [self[n] for n in names if n in self.fields]) for title, names in self.SECTIONS.items()
        ]

    def clean_reward(self) -> int:
        if self.platform.has_api and not self.cleaned_data["reward"]:
            raise forms.ValidationError(f"Work on {self.platform.label} must be paid.")
        return self.cleaned_data["reward"]

    def clean_countries(self) -> list[str]:
        codes = re.findall(r"[^\s,;]+", self.cleaned_data["countries"].upper())
        if len(codes) > 30 or not all(re.fullmatch("[A-Z]{2}", code) for code in codes):
            raise forms.ValidationError("Give up to 30 two-letter codes, such as US GB.")
        return list(dict.fromkeys("GB" if code == "UK" else code for code in codes))


def _defaults(study: Study, platform: Platform) -> dict[str, Any]:
    return {
        "title": study.title[:128],
        "description": "Read a few English sentences and answer short questions about them.",
        "consent": CONSENT,
        # The lengths of the UDS-E lists.
        "list_length": 5 if study.protocol.items == "predicates" else 10,
        "per_item": study.replicas,
        "minutes": 5,
        "days": 7,
        "at_once": 100,
    } | ({} if platform.has_api else {"reward": 0, "budget": 0, "days": 30})


class ExtendForm(forms.Form):
    places = forms.IntegerField(label="Lists in all", min_value=1, max_value=MAX_PLACES)
    budget = AmountField(label="Budget cap")
    days = _number("Stay open for at least this many more days", 365, required=False)

    @classmethod
    def of(cls, batch: Batch) -> "ExtendForm":
        form = cls(initial={"places": batch.agreed_places, "budget": batch.budget})
        if batch.most_places is not None:
            form.fields["places"].label = "Most lists in all"
        return form


class DecisionForm(forms.Form):
    feedback = _text(3, label="Reason, which the worker reads", max_length=5000, required=False)
    category = forms.ChoiceField(required=False)

    def __init__(self, platform: Platform, data: Any = None) -> None:
        super().__init__(data)
        if names := platform.rejection_categories:
            choices = [(name, name.replace("_", " ").capitalize()) for name in names]
            self.fields["category"] = forms.ChoiceField(label="Category of a rejection", choices=choices)
        else:
            del self.fields["category"]


class BonusForm(forms.Form):
    amount = AmountField()
    reason = forms.CharField(max_length=500)
    token = forms.RegexField(r"^[0-9a-f]{32}$", widget=forms.HiddenInput, initial=new_token)
