"""The licences that Hugging Face and Croissant know by an id or an address."""

import re

_CREATIVE = ("by", "by-sa", "by-nd", "by-nc", "by-nc-sa", "by-nc-nd")
# By Hugging Face's id.
ADDRESSES = {
    **{f"cc-{terms}-4.0": f"https://creativecommons.org/licenses/{terms}/4.0/" for terms in _CREATIVE},
    "cc0-1.0": "https://creativecommons.org/publicdomain/zero/1.0/",
    "odc-by": "https://opendatacommons.org/licenses/by/1-0/",
    "odbl": "https://opendatacommons.org/licenses/odbl/1-0/",
    "apache-2.0": "https://www.apache.org/licenses/LICENSE-2.0",
    "mit": "https://opensource.org/license/mit",
}


def id_of(licence: str) -> str:
    """So that "CC BY 4.0" is cc-by-4.0."""
    return re.sub(r"[^a-z0-9.]+", "-", licence.lower()).strip("-.")
