"""URLs without their secrets, as they are shown, stored and told apart."""

import hashlib
import re
from collections.abc import Callable

_LOGIN = re.compile(r"(?<=https://)[^/?#]*@|(?<=http://)[^/?#]*@", re.IGNORECASE)
# Other stores may have a container before the @, and GitHub's has "owner:repository".
_PASSWORD = re.compile(r"(?<!github)(://[^/:]*):[^/]*@")
# On the web, perhaps at the end of one of fsspec's chains. Elsewhere ? and # may be in a name.
_ON_THE_WEB = re.compile(r"(?:\A|::)https?://[^?#]*", re.IGNORECASE)
_QUERY = re.compile(r"\?(?=[^/]*=)")

# Each parameter that holds a signature, and those that only say who signed, and until when.
_SIGNATURES = {
    r"x-(amz|goog|oss)-signature": r"x-(amz|goog|oss)-.*|.*accesskeyid|(security-)?token",
    r"signature": r"expires|policy|key-pair-id|.*access(key)?id|(x-amz-)?security-token",
    r"q-signature": r"q-.*",
    r"sig": r"exp(ires)?|s(v|s|r|rt|p|pr|t|e|i|ip|dd|es|cid|[au]+oid|k(oid|tid|t|e|s|v))",
    r"hmac|hdnt[ls]": r"exp(ires)?",
}
# These mostly grant access for a while, but may as well name the file.
_CREDENTIALS = (
    r".*(token|session(_?id)?|auth(orization)?|jwt|ticket|secret|credentials?|sig(nature)?)_*"
    r"|pass(w(or)?d)?|pwd|exp(ires?|iry)?|policy"
)
# All other values are taken for secrets. A digest would not hide a number this small.
_HARMLESS = re.compile(
    r"(id|name|file|page|size|format|v|version|w|width|h|height)=[\w.-]*|\w+=\d{1,3}"
)
_NAME = re.compile(r"[\w.-]+=(?=[^=])|")  # but not Base64 with its padding
_DIGEST = re.compile(r"~[0-9a-f]{16}")


def public(location: str) -> str:
    """A URL less its login and signature, with a digest for each value that may be a secret.

    A path is unchanged, and so is a URL that this gave.
    """
    return _rewritten(location, _hidden)


def without_credentials(url: str) -> str:
    """What stays of a URL when access to it is renewed. It may still hold secrets."""
    return _rewritten(url, lambda pair: "" if _is_named(pair, _CREDENTIALS) else pair)


def without_query(name: str) -> str:
    """A web address less its query and fragment. Any other name is unchanged."""
    address = _ON_THE_WEB.search(name)
    return name[: address.end()] if address else name


def login(location: str) -> list[str]:
    return _LOGIN.findall(location)


def scrubbed(message: str) -> str:
    """A message with each URL made `public`."""
    return re.sub(r"\w+://[^\s\"<>]*[^\s'\"<>:,)]", lambda url: public(url[0]), message)


def _rewritten(location: str, change: Callable[[str], str]) -> str:
    """A URL less its login and signature, with `change` made to each part that may be secret."""
    if "://" not in location:
        return location
    url = _PASSWORD.sub(r"\1@", _LOGIN.sub("", location))
    address = without_query(url) if _ON_THE_WEB.search(url) else _QUERY.split(url)[0]
    query, _, fragment = url.removeprefix(address).removeprefix("?").partition("#")
    pairs = query.split("&")
    for signature, terms in _SIGNATURES.items():
        if any(_is_named(pair, signature) for pair in pairs):
            pairs = [pair for pair in pairs if not _is_named(pair, f"{signature}|{terms}")]
    pairs = [pair if _HARMLESS.fullmatch(pair) else change(pair) for pair in pairs]
    query, fragment = "&".join(filter(None, pairs)), change(fragment)
    return address + f"?{query}" * bool(query) + f"#{fragment}" * bool(fragment)


def _is_named(pair: str, names: str) -> bool:
    return bool(re.fullmatch(names, pair.partition("=")[0], re.IGNORECASE))


def _hidden(pair: str) -> str:
    name = _NAME.match(pair)[0]  # type: ignore[index]
    if not (value := pair.removeprefix(name)) or _DIGEST.fullmatch(value):
        return pair
    return f"{name}~{hashlib.sha256(ascii(value).encode()).hexdigest()[:16]}"
