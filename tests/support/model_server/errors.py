"""Error replies, worded as each service words them."""

INVALID = "invalid_request_error"


def error_for(kind, dialect, seen):
    """The status and body for a kind of failure, or None if it is not an error status."""
    key = seen.headers.get("authorization", "").removeprefix("Bearer ")
    shared = {
        "server_error": (500, "api_error", "Internal server error", None),
        "redirect": (307, "redirect", "Moved", None),
        "refused_parameter": (400, INVALID, "Unsupported parameter: 'reasoning_effort'.", None),
    }
    if seen.protocol == "anthropic":
        own = {
            "rate_limit": (429, "rate_limit_error", "Rate limit reached.", None),
            "quota": (400, INVALID, "Your credit balance is too low.", None),
            "overloaded": (529, "overloaded_error", "Overloaded", None),
            "bad_key": (401, "authentication_error", f"Incorrect API key: {key}", None),
            "unknown_model": (404, "not_found_error", f"model: {seen.model}", None),
        }
    else:
        own = {
            "rate_limit": (429, "requests", "Rate limit reached.", "rate_limit_exceeded"),
            "quota": (429, "insufficient_quota", "You exceeded your quota.", "insufficient_quota"),
            "overloaded": (503, "server_error", "Overloaded", None),
            "bad_key": (401, INVALID, f"Incorrect API key: {key}", "invalid_api_key"),
            "unknown_model": (404, INVALID, f"No model `{seen.model}`.", "model_not_found"),
        }
    if found := (shared | own).get(kind):
        status, error_type, message, code = found
        return status, dialect.error(error_type, message, code=code)
    return None


def overflow(dialect, protocol, given, cap, window):
    if protocol == "responses":
        message = f"Input tokens exceed the configured limit of {window} tokens."
    elif protocol == "chat":
        message = f"This model's maximum context length is {window} tokens, not {given + cap}."
    elif given > window:
        message = f"prompt is too long: {given} tokens > {window} maximum"
    else:
        message = f"input length and `max_tokens` exceed context limit: {given} + {cap} > {window}"
    return 400, dialect.error(INVALID, message, code="context_length_exceeded")
