"""Sorts what went wrong by what to do about it."""

import json
import math
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from atoll.agentsys.models.endpoint import Endpoint
from atoll.agentsys.models.interface import ProviderFault

LONGEST_SEARCHED = 4000


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


OUT_OF_MONEY = _any_of(
    r"insufficient_quota|credit.balance|spend_limit|usage_limit_exceeded",
    r"billing_error|billing_hard_limit|API usage limits",
)
OVERFLOW = _any_of(
    r"context_length_exceeded|exceed_context_size|request_too_large",
    r"(prompt|input) is too long|maximum (context|model|prompt) length",
    r"context length (is|of) only|longer than the model's context",
    r"exceeds? (the )?(available )?context (limit|window|size)|context size has been exceeded",
    r"exceeds the maximum number of tokens",
    # More than a whole minute's allowance of tokens: no wait would help.
    r"request too large for",
)
WINDOW = _any_of(
    r"(?:context|model|prompt) (?:length|size) (?:is |of |\()(?:only )?(\d{3,9})",
    r"\d (?:tokens )?> (\d{3,9})",
    r"(?:configured limit of |tokens allowed \(|\(TPM\): Limit )(\d{3,9})",
)
REFUSAL = _any_of(
    r"content_filter|content_policy_violation|cyber_policy|content filtering policy",
    r"flagged as potentially violating",
)
# For errors inside a stream, whose own status is always 200.
IMPLIED_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
PASSING_STATUSES = (408, 409, 425, 499)
GATEWAY_TIMEOUTS = (504, 524)


@dataclass(frozen=True)
class Complaint:
    """An error from a server, in one shape for all of them."""

    status: int
    reason: str
    """Its message, followed by its type, its code and the parameter that it names."""
    window: int | None = None

    @property
    def is_refusal(self) -> bool:
        return REFUSAL.search(self.reason[:LONGEST_SEARCHED]) is not None


def complaint_of(body: object, status: int | None = None) -> Complaint:
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    if not isinstance(body, dict):
        return Complaint(status or 500, str(body or "no reason given"))

    details = body.get("details")
    fields: dict[str, Any] = (details if isinstance(details, dict) else {}) | body
    names = ("type", "code", "error_code", "param")
    labels = list(dict.fromkeys(fields[n] for n in names if isinstance(fields.get(n), str)))
    message = fields.get("message") or fields.get("detail") or json.dumps(body, ensure_ascii=False)
    code, window = fields.get("code"), fields.get("n_ctx")
    implied = [IMPLIED_STATUS[label] for label in labels if label in IMPLIED_STATUS] or [500]
    return Complaint(
        status=status or (code if isinstance(code, int) and 400 <= code < 600 else implied[-1]),
        reason=f"{message} ({', '.join(labels)})" if labels else str(message),
        window=window if isinstance(window, int) and window > 0 else None,
    )


def classify(complaint: Complaint, headers: Mapping[str, str]) -> ProviderFault:
    status, searched = complaint.status, complaint.reason[:LONGEST_SEARCHED]
    message = f"{status} {complaint.reason}"
    if 300 <= status < 400:
        target = headers.get("location", "elsewhere").partition("?")[0]
        return ProviderFault("fatal", f"{status} redirect to {target}, which is not followed")
    if status == 402 or OUT_OF_MONEY.search(searched):
        return ProviderFault("fatal", message)
    if status == 413 or OVERFLOW.search(searched):
        named = WINDOW.search(searched)
        window = complaint.window or (int(named[named.lastindex or 0]) if named else None)
        return ProviderFault("overflow", message, context_tokens=window)
    if status == 429:
        return ProviderFault("rate_limit", message, retry_after=retry_after(headers))
    if status in PASSING_STATUSES or (status >= 500 and status != 501):
        billed = status in GATEWAY_TIMEOUTS
        wait = retry_after(headers)
        return ProviderFault("passing", message, maybe_billed=billed, retry_after=wait)
    return ProviderFault("fatal", message)


def retry_after(headers: Mapping[str, str]) -> float | None:
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readings:
        with suppress(KeyError, ValueError, OverflowError):
            if math.isfinite(seconds := read()):
                return max(seconds, 0.0)
    return None


def whereabouts(endpoint: Endpoint) -> str:
    """Says which request a fault is about."""
    key = f"key from {endpoint.key_variable}" if endpoint.key_variable else "no api_key_env set"
    return f"{endpoint.vendor}/{endpoint.model} at {endpoint.url} ({key})"
