"""The server's settings. Each is a LOST_CITIES_* variable, and the common ones are flags too."""

import ipaddress
import ssl
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, FilePath, HttpUrl, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from lost_cities_engine import InputError


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"{address!r} is not HOST:PORT")
    return host.strip("[]"), int(port)


def is_loopback(address: str) -> bool:
    host, _ = split_address(address)
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _checked_address(address: str) -> str:
    split_address(address)
    return address


def _checked_token(token: SecretStr) -> SecretStr:
    text = token.get_secret_value()
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise ValueError("a token is ASCII with no spaces, since it travels in a header")
    return token


Address = Annotated[str, AfterValidator(_checked_address)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LOST_CITIES_", env_ignore_empty=True)

    listen: Address = "127.0.0.1:50051"
    web: Address = "127.0.0.1:8080"
    data_dir: Path = Field(default_factory=lambda: Path.home() / ".local/share/lost-cities")
    redis_url: SecretStr | None = None
    operator_token: Annotated[SecretStr, AfterValidator(_checked_token)] | None = None
    allow_anonymous: bool | None = None  # by default, only when listening on loopback
    idle_seconds: int = Field(default=3600, ge=1, le=365 * 24 * 3600)
    retention_days: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    calls_per_second: int = Field(default=5_000, ge=1)
    max_sessions: int = Field(default=100_000, ge=1)
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    web_hosts: str = ""
    proxy_health_url: HttpUrl | None = None
    metrics: Address | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @classmethod
    def load(cls, **flags: object) -> Self:
        """The environment, overridden by the flags that were given."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})  # type: ignore[arg-type]
        except ValidationError as error:
            problem = error.errors()[0]
            name, cause = str(problem["loc"][0]), problem["msg"].removeprefix("Value error, ")
            raise InputError(f"{name} (LOST_CITIES_{name.upper()}): {cause}") from None

    def tls_pair(self) -> tuple[bytes, bytes] | None:
        """The key and the certificate chain, checked to belong together."""
        if self.tls_cert is None and self.tls_key is None:
            return None
        if self.tls_cert is None or self.tls_key is None:
            raise InputError("TLS needs both LOST_CITIES_TLS_CERT and LOST_CITIES_TLS_KEY")
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.tls_cert, self.tls_key, "")
        except ssl.SSLError:
            raise InputError(
                f"{self.tls_cert} and {self.tls_key} are not a PEM certificate and its own key, "
                "without a passphrase"
            ) from None
        return self.tls_key.read_bytes(), self.tls_cert.read_bytes()

    @property
    def admits_anonymous(self) -> bool:
        return is_loopback(self.listen) if self.allow_anonymous is None else self.allow_anonymous
