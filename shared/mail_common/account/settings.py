"""The settings that both servers have, read from environment variables. Each description is a row of the manual."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError

from ..limits import MB
from ..mime.addresses import Mailbox
from .providers import Service
from .values import (
    AnyPath,
    ExistingFile,
    ExistingFolder,
    FileTypes,
    Host,
    Identities,
    Identity,
    Items,
    Login,
    Lowered,
    Port,
    Size,
    Tenant,
    TlsMode,
    Url,
    is_address,
)

if TYPE_CHECKING:
    from ..mime.writing.files import FilePolicy

_EXPECTED = {
    "bool_parsing": "must be true or false",
    "int_parsing": "must be a whole number, in digits alone",
    "float_parsing": "must be a number, with no unit",
}
#: Each opening quotation mark with its closing one. Word processors and chat programs curl them.
QUOTES = {'"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019"}


class SettingsError(Exception):
    """Stops the start. Its text is one line that names the variable, and never its value."""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True, allow_inf_nan=False)

    service: ClassVar[Service]

    host: Host | None = Field(None, description="The server. Known providers are found from `USER`.")
    port: Port | None = Field(None, description="By default the provider's, or the usual one for `TLS`.")
    tls: TlsMode | None = Field(
        None,
        description="`implicit`, `starttls` (never opportunistic) or `none` (loopback only). By default, by the port.",
    )
    ca_file: ExistingFile | None = Field(
        None,
        description="A CA or self-signed certificate to trust too. Verification cannot be switched off.",
    )
    user: Login | None = Field(None, description="The login, usually the mail address.")
    password: SecretStr | None = Field(
        None, description="The password. By default the keyring entry that `setup` made."
    )
    password_command: SecretStr | None = Field(
        None, description="A command whose first line of output is the password."
    )
    auth: Annotated[Literal["password", "oauth"], Lowered] = Field(
        "password", description="`password`, or `oauth`: the token that the `login` command keeps in the keyring."
    )
    oauth_client_id: str | None = Field(None, description="The id under which you registered this program for OAuth.")
    oauth_client_secret: SecretStr | None = Field(
        None, description="Its secret, where the provider gives one. `login` keeps it in the keyring."
    )
    oauth_tenant: Tenant | None = Field(None, description="The Microsoft tenant, as an id or a domain. By default any.")
    oauth_authorize_url: Url | None = Field(None, description="The sign-in page. Known for Google and Microsoft.")
    oauth_token_url: Url | None = Field(None, description="The token endpoint. Known for Google and Microsoft.")
    oauth_device_url: Url | None = Field(None, description="The device code endpoint. Known for Microsoft.")
    oauth_scopes: Items = Field((), description="The scopes to ask for. Known for Google and Microsoft.")
    from_: Identity | None = Field(
        None, description="The account's address, with or without a name. By default `USER`."
    )
    aliases: Identities = Field((), description="Further addresses of the account.")
    attachment_dir: ExistingFolder | None = Field(
        None, description="The folder that files are attached from. Unset, no local file can be attached."
    )
    attachment_types: FileTypes = Field(
        (),
        description="What may be attached: the groups `documents`, `images` and `text` (by default all three), "
        "endings such as `.zip`, MIME types such as `audio/*`, or `*`. Never programs or scripts.",
    )
    max_attachment_bytes: Size = Field(15 * MB, gt=0, description="The largest file that can be attached.")
    max_message_bytes: Size = Field(25 * MB, gt=0, description="The largest message that can be written, encoded.")
    signature: str | None = Field(None, description="Follows the body, after `-- ` and before the quote.")
    allow_tools: Items = Field((), description="Only these tools are on: names, or a prefix and `*`.")
    deny_tools: Items = Field((), description="These tools are off: names, or a prefix and `*`.")
    approval: Annotated[Literal["auto", "browser", "client"], Lowered] = Field(
        "auto",
        description="`auto` (the client's form, else a page), `browser` (the page) or `client` (we ask nobody).",
    )
    max_result_bytes: Size = Field(
        40_000, ge=1000, description="The most that either form of a result takes, in UTF-8."
    )
    timeout_seconds: float = Field(30, gt=0, le=86_400, description="How long the server may stay silent.")
    state_dir: AnyPath | None = Field(None, description="Holds the state file. By default the user's state folder.")
    http_token: SecretStr | None = Field(None, description="The bearer token that `--http` requires.")
    audit_log: AnyPath | None = Field(
        None, description="A file that gets a JSON line for each send, change, refusal and decline, as stderr does."
    )

    @classmethod
    def variable(cls, field: str) -> str:
        return f"{cls.service}_{field.removesuffix('_')}".upper()

    @classmethod
    def load(cls, env: Mapping[str, str]) -> Self:
        given = {field: _typed(field, env.get(cls.variable(field), "")) for field in cls.model_fields}
        try:
            settings = cls.model_validate({field: value for field, value in given.items() if value})
        except ValidationError as error:
            first = error.errors()[0]
            problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
            problem = _EXPECTED.get(first["type"], problem)
            raise SettingsError(f"{cls.variable(str(first['loc'][0]))} {problem}.") from None
        settings.check()
        return settings

    @classmethod
    def strays(cls, env: Mapping[str, str]) -> list[str]:
        """A sentence for each variable that looks like a setting and is none. A misspelt restriction does not hold."""
        known, sentences = [cls.variable(field) for field in cls.model_fields], []
        for name in sorted(env.keys() - known):
            if name.upper().startswith(cls.variable("")):
                from difflib import get_close_matches

                nearest = "".join(f" Did you mean {each}?" for each in get_close_matches(name.upper(), known, 1, 0.75))
                sentences.append(f"{name} is no setting, and is ignored.{nearest}")
        return sentences

    def check(self) -> None:
        """Raise `SettingsError` for values that do not go together."""

    @property
    def program(self) -> str:
        return f"{self.service}-mcp"

    @property
    def services(self) -> tuple[Service, ...]:
        """Those that this server logs in to."""
        return (self.service, "imap") if self.linked else (self.service,)

    @property
    def linked(self) -> bool:
        """Whether it has a link to an IMAP server beside its own service."""
        return False

    @property
    def identities(self) -> tuple[Mailbox, ...]:
        """The account's addresses, the main one first."""
        own = self.from_ or (Mailbox("", self.user) if self.user and is_address(self.user) else None)
        return (own, *self.aliases) if own else self.aliases

    @property
    def file_policy(self) -> "FilePolicy":
        from ..mime.writing.files import FilePolicy  # Only writing mail needs it.

        return FilePolicy(self.attachment_dir, self.attachment_types, self.max_attachment_bytes, self.variable(""))


def _typed(field: str, value: str) -> str:
    """The value without what pasting adds. Spaces and quotes may belong to a password or a command."""
    if field.endswith("password"):
        return value.rstrip("\r\n") if value.strip() else ""
    value = value.strip().strip("\ufeff\u200b")
    if field == "signature":
        return value.replace("\r\n", "\n") if "\n" in value else value.replace("\\n", "\n")
    quoted = len(value) > 1 and value[0] in QUOTES and value.find(QUOTES[value[0]], 1) == len(value) - 1
    return value[1:-1].strip() if quoted and not field.endswith("command") else value
