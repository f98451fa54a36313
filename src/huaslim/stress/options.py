"""How a model is stress-tested."""

from pydantic import Field

from huaslim.core.settings import Settings


class StressOptions(Settings):
    max_drop: float = Field(default=3, ge=0, le=100)  # points
    top: int = Field(default=10, ge=0)  # words and names to review
    stress_rows: int | None = Field(default=None, ge=30)

    @property
    def allowed_drop(self) -> float:
        return self.max_drop / 100
