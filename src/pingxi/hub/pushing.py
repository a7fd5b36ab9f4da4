"""Send an upload to the Hub in one commit."""

import os
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils._validators import validate_repo_id

from pingxi.errors import PingxiError, first_line
from pingxi.hub.contents import Upload

_REFUSALS = {
    401: "the Hub does not accept your token: run hf auth login again",
    402: "the Hub asks for a paid plan for {repository}",
    403: "the Hub refused: your token may not write to {repository}",
    413: "the Hub refused: {repository} would be too large",
}
_SPACE_NEEDS_PLAN = (
    "a Space that runs code needs a paid plan on the Hub, PRO for a person or Team for an "
    "organisation. pingxi serve shows the same page on your own machine"
)


def check_name(repository: str) -> None:
    try:
        validate_repo_id(repository)
    except HFValidationError as error:
        raise PingxiError(first_line(error)) from None
    if "/" not in repository:
        raise PingxiError(f"name the repository with its owner, as in you/{repository}")


def push(upload: Upload, repository: str, *, public: bool) -> str:
    """The repository's address. One that exists keeps its visibility, which must be as asked."""
    if get_token() is None:
        raise PingxiError("there is no Hub token: run hf auth login, or set HF_TOKEN")
    api, kind = HfApi(), upload.kind
    try:
        sdk = "docker" if kind == "space" else None
        address = api.create_repo(
            repository, repo_type=kind, private=not public, exist_ok=True, space_sdk=sdk
        )
        existing: Any = api.repo_info(repository, repo_type=kind)
        if bool(existing.private) == public:
            fix = "leave out --public, or change that on the Hub" if public else "add --public"
            raise PingxiError(f"{repository} is already {'private' if public else 'public'}: {fix}")
        names = {file.rfilename for file in existing.siblings or ()} - set(upload.files)
        stale = [CommitOperationDelete(name) for name in names if upload.replaces.fullmatch(name)]
        added = [CommitOperationAdd(name, content) for name, content in upload.files.items()]
        message = f"Upload the {kind} with pingxi"
        api.create_commit(repository, [*added, *stale], commit_message=message, repo_type=kind)
    except PingxiError:
        raise
    except Exception as error:  # the client wraps its transport's errors in several kinds
        raise PingxiError(_explained(error, repository, kind) + _endpoint_note()) from error
    return str(address)


def _explained(error: BaseException, repository: str, kind: str) -> str:
    while not isinstance(error, HfHubHTTPError) and error.__cause__:
        error = error.__cause__
    if not isinstance(error, HfHubHTTPError):
        cause = first_line(error) or type(error).__name__
        return f"the push to the Hub did not finish ({cause}): check the connection, and repeat it"
    status = error.response.status_code
    told = " ".join((error.server_message or first_line(error)).split())
    refusal = _REFUSALS.get(status, "the Hub refused").format(repository=repository)
    if (status, kind) == (402, "space"):
        refusal = _SPACE_NEEDS_PLAN
    return f"{refusal} ({status}: {told})"


def _endpoint_note() -> str:
    """People set it once for downloads, and then forget it."""
    is_set = os.environ.get("HF_ENDPOINT")
    return ". HF_ENDPOINT is set: unset it if it names a mirror for downloads" if is_set else ""
