"""What requests and answers hold. The OpenAPI document is made from these classes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from profiler import limits


def _listed(texts: Any) -> Any:
    return [texts] if isinstance(texts, str) else texts


def _as_user(user: Any) -> Any:
    return {"texts": user} if isinstance(user, str | list) else user


Texts = Annotated[
    list[str],
    Field(fail_fast=True, description="What the user searched or wrote."),
    BeforeValidator(_listed, json_schema_input_type=list[str] | str),
]
Names = Annotated[
    Literal["en", "zh"] | None, Field(description="Put Sogou's codes in words of this language.")
]


class Message(BaseModel):
    # A misspelt option that was ignored would change the tags without a word.
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Identity(Message):
    user_id: str | int | None = Field(None, description="Given back as it came.")
    features: dict[str, str | bool | int | float | None] = Field(
        default_factory=dict, description="Each side column of the model; null where unknown."
    )


class User(Identity):
    texts: Texts


Users = Annotated[
    list[Annotated[User, BeforeValidator(_as_user, json_schema_input_type=User | list[str] | str)]],
    Field(max_length=limits.REQUEST_USERS, fail_fast=True),
]


class PredictRequest(Identity):
    """One user as ``texts``, or a batch as ``users``."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": ["高一数学", "王者荣耀"]}]})

    texts: Texts | None = None
    users: Users | None = None
    probabilities: bool = Field(False, description="Add each class's probability.")
    min_precision: float | None = Field(
        None, ge=0, le=1, description="Give only tags that were right this often on held-out data."
    )
    names: Names = None
    tag_empty: bool = Field(False, description="Tag users who have no text, too.")


class ExplainRequest(User):
    top: int = Field(10, ge=1, description="How many words and texts to list for each tag.")
    names: Names = None


class Cautions(BaseModel):
    """Each of these is left out of an answer that has nothing to count."""

    unseen_categories: dict[str, int] = Field(
        default_factory=dict,
        description="For each side column, the users whose value the model does not know.",
    )
    out_of_range: dict[str, int] = Field(
        default_factory=dict,
        description="For each side column, the users whose number is far outside the model's.",
    )


class Tags(Cautions):
    """A row of ``profiler predict``: TARGET, TARGET_confidence and TARGET_probability_CLASS."""

    model_config = ConfigDict(extra="allow")

    user_id: str | int | None = None


class Batch(Cautions):
    users: list[Tags]


class Clue(BaseModel):
    effect: float = Field(description="What it adds to the tag's log-odds, or to the number.")
    without: float = Field(description="The tag's probability, or the number, without it.")
    places: list[tuple[int, int, int]] = Field(
        description="Each a position in texts, and a start and an end in code points."
    )


class WordClue(Clue):
    word: str


class TextClue(Clue):
    text: str


class Evidence(BaseModel):
    target: str
    tag: Any
    probability: float | None
    words: list[WordClue]
    against: list[WordClue]
    texts: list[TextClue]


class Explanation(Cautions):
    user_id: str | int | None
    texts: list[str]
    complete: bool = Field(description="False if only the likeliest words and texts were tried.")
    targets: list[Evidence]


class TargetDescription(BaseModel):
    name: str
    type: Literal["class", "tags", "number"]
    classes: list[Any]


class Description(BaseModel):
    recipe: str
    targets: list[TargetDescription]
    features: list[str] = Field(description="The side columns that each user must come with.")
    sogou_codes: bool = Field(description="Whether it was trained on Sogou's coded labels.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Problem(BaseModel):
    detail: str
