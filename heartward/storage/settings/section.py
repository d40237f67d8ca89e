from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator


class Section(BaseModel):
    """A table of `heartward.toml`. `init` writes each field's description beside its default."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @field_validator("*", mode="before")
    @classmethod
    def _empty_is_unset(cls, value: object, field: ValidationInfo) -> object:
        """TOML has no null, so `init` writes "" for a setting that is left out."""
        return None if value == "" and cls.model_fields[str(field.field_name)].default is None else value
