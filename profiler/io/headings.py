"""What people call their columns. Every name here is spelled as `key` spells it."""

import re
import unicodedata
from functools import lru_cache

SOGOU_TARGETS = ("age", "gender", "education")


def _names(*lines: str) -> tuple[str, ...]:
    return tuple(" ".join(lines).split())


#: Headings of user ids, in three ranks. A column of a higher rank beats one of a lower rank.
USER_IDS = _names("userid uid 用户id 用戶id 用户编号 用戶編號 用户标识 anonid")
ACCOUNT_IDS = _names(
    "customerid custid authorid memberid accountid buyerid visitorid clientid reviewerid personid",
    "respondentid responseid openid unionid deviceid cookieid distinctid imei idfa oaid",
    "memberno customerno 客户号",
    "客户id 客户编号 会员id 会员编号 会员号 作者id 博主id 发布者id 买家id 账号id 设备id 学号",
)
USER_HANDLES = _names(
    "user 用户 用戶 username 用户名 author 作者 account 账号 screenname member customer 会员 客户"
)
#: Headings that may number the users, or only the rows.
PLAIN_IDS = _names("id 编号 編號")
ROW_NUMBERS = _names("序号 序號 行号 no index idx row rowid rownum rownumber")
ID_NAMES = (*USER_IDS, *ACCOUNT_IDS, *USER_HANDLES, *PLAIN_IDS)

TEXT_NAMES = _names(
    "text texts querylist query queries content review comment tweet keyword sentence words tokens",
    "fulltext reviewtext commenttext tweettext searchquery",
    "搜索词 搜索詞 查询词 查询 关键词 搜索内容 内容 內容 文本 正文 评论 評論 短评 评论内容",
    "评价内容 微博正文 微博内容 博文 博文内容",
)
#: Headings that say when a row's event happened: to the second, or to the day.
EVENT_TIMES = _names(
    "time timestamp datetime querytime eventtime eventts ts 时间 時間 搜索时间 发布时间"
)
EVENT_DAYS = _names("date 日期 dt ds day")
TIME_NAMES = (*EVENT_TIMES, *EVENT_DAYS, "createdat")

_TRANSLATIONS = {"性别": "gender", "性別": "gender", "sex": "gender", "年龄": "age", "年齡": "age"}
_TRANSLATIONS |= {"学历": "education", "學歷": "education", "edu": "education"}
_TRANSLATIONS |= {"标签": "label", "类别": "category"}
LABEL_NAMES = (
    *_TRANSLATIONS,
    *_TRANSLATIONS.values(),
    *_names("labels cat class topic sentiment target intent 分类 类目 主题 情感 標籤 類別"),
)
#: What marks a row as the header of a file of users.
USER_NAMES = (*ID_NAMES, *TEXT_NAMES, *LABEL_NAMES)

_ID = re.compile(r"(?i:(?:^|[^a-z])id)$|[a-z]I[dD]$|ID$|编号$|編號$")
_THING = re.compile(
    "item|product|goods|sku|asin|isbn|order|shop|store|post|tweet|weibo|status|review|comment|doc"
    "|message|msg|article|news|video|movie|book|session|query|event|request|log|page|cat|class"
    "|label|topic|city|region|channel|brand|^bid$|商品|订单|店铺|微博|评论|文章|帖子|视频|话题|类"
)
_AMOUNT = re.compile("price|amount|(?<!ac)count$|^num|价格|金额|数$|量$")
_ATTRIBUTE = re.compile(
    "city|province|country|region|location|zip|postcode|channel|source|device|score|rating|year"
    f"|brand|geo|^ip$|城市|省|地区|位置|邮编|渠道|来源|工具|评分|品牌|{_AMOUNT.pattern}"
)
_PERSON = re.compile(
    "^(?:user|full|first|last|real|screen|display|customer|author|contact)?name$|nick|e?mail$|phone$"
    "|mobile$|姓名|名字|昵称|暱稱|用户名|联系人|推荐人|邮箱|电话|手机号"
)


@lru_cache(maxsize=100_000)
def key(name: str) -> str:
    """A heading without its case, width, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold()) or name


def meaning(name: str) -> str:
    """`key`, with the usual headings of labels in one language."""
    return _TRANSLATIONS.get(key(name), key(name))


def stem(name: str) -> str:
    """`key`, without the number of a run such as query1, query2."""
    return key(name).rstrip("0123456789")


def is_label_name(name: str) -> bool:
    """Whether a heading is one of the usual ones for a label."""
    return key(name) in LABEL_NAMES


def is_id_name(name: str) -> bool:
    """Whether a heading names the id of anything, such as ``PassengerId`` or ``订单编号``."""
    return key(name) in (*USER_IDS, *ACCOUNT_IDS, "bid") or bool(_ID.search(name))


def names_a_thing(name: str) -> bool:
    """Whether the heading of an id says that it is of something other than a user."""
    return key(name) not in ID_NAMES and bool(_THING.search(key(name)))


def names_an_attribute(name: str) -> bool:
    """Whether a heading is that of a place, an amount or the like, which many users share."""
    return key(name) not in ID_NAMES and bool(_ATTRIBUTE.search(key(name)))


def names_an_amount(name: str) -> bool:
    """Whether a heading is that of a count or a price."""
    return bool(_AMOUNT.search(key(name)))


def names_a_date_of_the_user(name: str) -> bool:
    """Whether a heading is that of a date, such as a birthday, that does not date the row."""
    return bool(re.search("birth|born|^dob$|regist|signup|生日|出生|注册", key(name)))


def names_a_person(name: str) -> bool:
    """Whether a heading is that of people's names or contact details."""
    return bool(_PERSON.search(key(name)))
