from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from heartward.core.channels import check_url
from heartward.storage.settings.section import Section


class WebSettings(Section):
    host: str = Field("127.0.0.1", description="The address that the pages and the API listen on.")
    port: int = Field(8000, ge=0, le=65535)
    public_url: Annotated[str, AfterValidator(check_url)] | None = Field(
        None, description="The address that people use, for links in pages."
    )
    certificate: Path | None = Field(None, description="A PEM certificate chain. With `key`, turns on TLS.")
    key: Path | None = None
    session_hours: float = Field(13, gt=0, le=24 * 31, description="How long a login lasts.")
    wall_days: float = Field(30, gt=0, le=366, description="How long a read-only wall session lasts.")
    temperature_unit: Literal["°C", "°F"] = Field("°C", description="On the screens: °C or °F.")
    weight_unit: Literal["kg", "lb"] = Field("kg", description="On the screens: kg or lb.")
    glucose_unit: Literal["mg/dL", "mmol/L"] = Field("mg/dL", description="On the screens: mg/dL or mmol/L.")

    @property
    def address(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return (self.public_url or f"{'https' if self.certificate else 'http'}://{host}:{self.port}").rstrip("/")
