"""URLs without their secrets, as they are shown, stored and told apart."""

import hashlib
import re
from urllib.parse import unquote

from gputext.images.kinds import named_like_image, shard_kind

_LOGIN = re.compile(r"(?<=https://)[^/?#]*@|(?<=http://)[^/?#]*@", re.IGNORECASE)
# Other stores may have a container before the @, and GitHub's has "owner:repository".
_PASSWORD = re.compile(r"(?<!github)(://[^/:]*):[^/]*@")
# The parameters by which the stores and CDNs sign a URL for a while. They never name the file.
_SIGNING = re.compile(
    r"(x-(amz|goog|oss|bz)|q)-.*|(.*[-_.])?(sig|hmac|credentials?|pass(w(or)?d)?|pwd|exp(ires?|iry)?)"
    r"|.*(signature|accesskey(id)?|accessid|secret|access_?token)|policy|key-pair-id|hdnt[ls]",
    re.IGNORECASE,
)
_AZURE = re.compile(r"s(v|s|r|rt|p|pr|t|e|i|ip|dd|es|cid|[au]+oid|k(oid|tid|t|e|s|v))")  # with sig
# These are secret too, but may be all that names the file.
_TOKEN = re.compile(r".*(token|session(_?id)?|auth(orization)?|jwt|ticket)_*", re.IGNORECASE)
_KEY = re.compile(r".*key", re.IGNORECASE)
_DIGEST = re.compile(r"~[0-9a-f]{16}")


def public(location: str) -> str:
    """A URL less its login and signature, and with a digest for each key. A path is unchanged."""
    if "://" not in location:
        return location
    address, _, query = _PASSWORD.sub(r"\1@", _LOGIN.sub("", location)).partition("?")
    pairs = [pair.partition("=") for pair in query.split("&")]
    signed_by_azure = any(name == "sig" for name, _, _ in pairs)
    names_the_file = named_like_image(address) or shard_kind(address)
    kept = []
    for spelt, sign, value in pairs:
        name = unquote(spelt)
        token = _TOKEN.fullmatch(name)
        if _SIGNING.fullmatch(name) or (token and names_the_file):
            continue
        if (token or _KEY.fullmatch(name)) and value and not _DIGEST.fullmatch(value):
            value = f"~{hashlib.sha256(ascii(value).encode()).hexdigest()[:16]}"
        if not (signed_by_azure and _AZURE.fullmatch(name)):
            kept.append(spelt + sign + value)
    return f"{address}?{'&'.join(kept)}" if any(kept) else address


def scrubbed(message: str) -> str:
    """The same for each URL in a message."""
    return re.sub(r"\w+://[^\s'\"<>]*[^\s'\"<>:,]", lambda url: public(url[0]), message)
