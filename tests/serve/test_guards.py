import logging

import httpx
import pytest
from fastapi import FastAPI

from profiler import limits
from profiler.progress import notices
from profiler.serve import answers, create_app

USER = {"texts": "口红", "features": {"city": "杭州"}}


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("LOCALHOST", 200),
        ("[::1]:8000", 200),
        ("[::1]", 200),
        ("shop.example", 403),
        ("127.0.0.1.example:8000", 403),
        ("localhost.example", 403),
        ("", 403),
    ],
)
def test_without_a_token_only_loopback_names_are_answered(client, host, status):
    for path in ("/", "/model"):
        assert client.get(path, headers={"host": host}).status_code == status


def test_a_form_on_another_site_cannot_post(client):
    answer = client.post(
        "/predict", content='{"texts": "a"}', headers={"content-type": "text/plain"}
    )
    assert answer.status_code == 422


def test_with_a_token_any_name_is_answered(trusted):
    assert trusted.post("/predict", json=USER, headers={"host": "tags.example"}).is_success


@pytest.mark.parametrize(
    "given", [b"", b"Bearer", b"Bearer correct", b"Basic correct-horse", b"Bearer \xe9"]
)
def test_a_wrong_token_opens_only_the_page_and_health(trusted, given):
    with httpx.Client(
        base_url=trusted.base_url, headers={b"authorization": given}, trust_env=False
    ) as other:
        refused = [other.post(path, json=USER) for path in ("/predict", "/explain")]
        refused += [other.get(path) for path in ("/model", "/openapi.json")]
        assert [answer.status_code for answer in refused] == [401] * 4
        assert other.get("/health").json() == {"status": "ok"}
        assert other.get("/").is_success


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("extra", "status"), [(0, 200), (1, 413)])
def test_the_body_is_limited(client, chunked, extra, status):
    body = b'{"texts": "a"}'.ljust(limits.REQUEST_BYTES + extra)
    chunks = (body[start : start + 2**16] for start in range(0, len(body), 2**16))
    headers = {"content-type": "application/json"}
    answer = client.post("/predict", content=chunks if chunked else body, headers=headers)
    assert ("transfer-encoding" in answer.request.headers) == chunked
    assert answer.status_code == status
    assert (f"{limits.REQUEST_BYTES:,}" in answer.text) == bool(extra)


def test_neither_a_failure_nor_a_notice_logs_the_text(client, monkeypatch, caplog):
    def fail(model, columns, request):
        notices.warning("cannot read %s", request.texts)
        raise KeyError(request.texts[0])

    monkeypatch.setattr(answers, "predict", fail)
    with caplog.at_level(logging.INFO):
        answer = client.post("/predict", json={"texts": "my secret"})
    assert answer.status_code == 500
    assert "KeyError" in caplog.text
    assert "my secret" not in caplog.text + answer.text
    assert client.get("/health").is_success


@pytest.mark.parametrize("how", ["mounted", "root_path", "stripped by a proxy"])
def test_under_a_prefix_the_same_routes_are_open(coded_model, serving, how):
    app, prefix = create_app(coded_model, token="secret"), "/v1/tags"
    if how == "mounted":
        inner, app = app, FastAPI()
        app.mount(prefix, inner)
    else:
        app.root_path, prefix = prefix, prefix if how == "root_path" else ""
    with serving(app) as client:
        assert client.get(f"{prefix}/health").json() == {"status": "ok"}
        assert client.get(prefix or "/", follow_redirects=True).is_success
        for path in (f"{prefix}/model", f"{prefix}/openapi.json"):
            assert client.get(path).status_code == 401
            assert client.get(path, headers={"authorization": "Bearer secret"}).is_success
