"""What requests and answers hold. The OpenAPI document is made from these classes."""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from profiler import limits


def _listed(texts: Any) -> Any:
    return [texts] if isinstance(texts, str) else texts


def _as_user(user: Any) -> Any:
    return {"texts": user} if isinstance(user, str | list) else user


_Lines = Annotated[
    list[str],
    Field(fail_fast=True, description="What the user searched or wrote."),
    BeforeValidator(_listed, json_schema_input_type=list[str] | str),
]


def _cell(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    """One message for a bad cell, where pydantic has one for each type that it is not."""
    try:
        return check(value)
    except ValidationError:
        raise ValueError("a cell is a string, a number, null, or a list of ids") from None


def _texts(texts: Any, check: ValidatorFunctionWrapHandler) -> Any:
    """Check against the one type that is meant, so that an error's place is plain."""
    return (_BY_COLUMN if isinstance(texts, dict) else _LINES).validate_python(texts, strict=True)


_LINES, _BY_COLUMN = TypeAdapter[Any](_Lines), TypeAdapter[Any](dict[str, _Lines])
Texts = Annotated[_Lines | dict[str, _Lines], WrapValidator(_texts)]
Cell = Annotated[
    str
    | bool
    | int
    | float
    | Annotated[list[str | int | float | None], Field(fail_fast=True)]
    | None,
    WrapValidator(_cell),
]
Events = Annotated[
    list[dict[str, Cell]],
    Field(
        max_length=limits.REQUEST_EVENTS,
        fail_fast=True,
        description="The user's rows of the log, each a record under the trained column names.",
    ),
]
Names = Annotated[
    Literal["en", "zh"] | None, Field(description="Put Sogou's codes in words of this language.")
]


class Message(BaseModel):
    # A misspelt option that was ignored would change the tags without a word.
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class User(Message):
    user_id: str | int | None = Field(
        None, description="Given back as it came, and looked up in a joined table."
    )
    features: dict[str, str | bool | int | float | None] = Field(
        default_factory=dict, description="Each side column of the model; null where unknown."
    )
    texts: Texts | None = None
    events: Events | None = None


Users = Annotated[
    list[Annotated[User, BeforeValidator(_as_user, json_schema_input_type=User | list[str] | str)]],
    Field(max_length=limits.REQUEST_USERS, fail_fast=True),
]


class PredictRequest(User):
    """One user as ``texts`` or ``events``, or a batch as ``users``."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": ["高一数学", "王者荣耀"]}]})

    users: Users | None = None
    probabilities: bool = Field(False, description="Add each class's probability.")
    min_precision: float | None = Field(
        None, ge=0, le=1, description="Give only tags that were right this often on held-out data."
    )
    names: Names = None
    tag_empty: bool = Field(False, description="Tag users who have no text and no events, too.")


class ExplainRequest(User):
    top: int = Field(10, ge=1, description="How many words, texts and items to list for each tag.")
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
    unmatched: dict[str, int] = Field(
        default_factory=dict,
        description="For each column that a table is joined by, the keys that the table lacks.",
    )


class Tags(Cautions):
    """A row of ``profiler predict``: TARGET, TARGET_confidence and TARGET_probability_CLASS."""

    model_config = ConfigDict(extra="allow")

    user_id: str | int | None = None


class Batch(Cautions):
    users: list[Tags]


class Effect(BaseModel):
    effect: float = Field(description="What it adds to the tag's log-odds, or to the number.")
    without: float = Field(description="The tag's probability, or the number, without it.")


class Clue(Effect):
    places: list[tuple[int, int, int]] = Field(
        description="Each a position in texts, and a start and an end in code points."
    )


class WordClue(Clue):
    word: str


class TextClue(Clue):
    text: str


class FieldClue(Effect):
    field: str


class ItemClue(FieldClue):
    item: str
    name: str | None
    events: int


class Evidence(BaseModel):
    target: str
    tag: Any
    probability: float | None
    words: list[WordClue]
    against: list[WordClue]
    texts: list[TextClue]
    # Only a model that has fields gives these.
    items: list[ItemClue] = []
    items_against: list[ItemClue] = []
    fields: list[FieldClue] = []


class Explanation(Cautions):
    user_id: str | int | None
    texts: list[str]
    events: int | None = None
    complete: bool = Field(description="False if only the likeliest words and texts were tried.")
    targets: list[Evidence]


class TargetDescription(BaseModel):
    name: str
    type: Literal["class", "tags", "number"]
    classes: list[Any]


class ColumnDescription(BaseModel):
    column: str
    kind: Literal["text", "item", "action", "value", "time", "feature", "key"]
    of: Literal["event", "user"] = Field(description="Whether each event has it, or the user.")
    joined_by: str | None = Field(description="The column by which training took it from a table.")
    supplied_by: str | None = Field(
        description="The column by which the server finds it, so that a request need not have it."
    )


class Description(BaseModel):
    recipe: str
    targets: list[TargetDescription]
    features: list[str] = Field(description="The side columns that the model reads.")
    fields: list[ColumnDescription] = Field(
        description="Every column that the model reads, and the keys of the server's tables."
    )
    sogou_codes: bool = Field(description="Whether it was trained on Sogou's coded labels.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Problem(BaseModel):
    detail: str
