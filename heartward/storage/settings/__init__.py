"""`heartward.toml`. A variable such as HEARTWARD_DATABASE__URL overrides the file."""

import tomllib
from pathlib import Path

from pydantic import ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from heartward.core.errors import InputError
from heartward.storage.settings.oncall import OnCallSettings
from heartward.storage.settings.stores import (
    BoardSettings,
    DatabaseSettings,
    HistorySettings,
    LogSettings,
    ModelSettings,
    MqttSettings,
)
from heartward.storage.settings.web import WebSettings

FILE_NAME = "heartward.toml"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HEARTWARD_", env_nested_delimiter="__", extra="forbid")

    mqtt: MqttSettings = MqttSettings()
    log: LogSettings = LogSettings()
    database: DatabaseSettings = DatabaseSettings()
    history: HistorySettings = HistorySettings()
    board: BoardSettings = BoardSettings()
    models: ModelSettings = ModelSettings()
    web: WebSettings = WebSettings()
    oncall: OnCallSettings = OnCallSettings()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(home: Path) -> Settings:
    path = home / FILE_NAME
    try:
        return Settings(**tomllib.loads(path.read_text("utf-8-sig")))
    except FileNotFoundError:
        raise InputError(f"{home} holds no {FILE_NAME}; run `heartward init --home {home}` first") from None
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("no such setting" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, "))
            for fault in error.errors()
        )
        raise InputError(f"{path}: {'; '.join(faults)}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
