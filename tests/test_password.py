"""With a password, neither the page nor its websocket opens without it."""

import asyncio
import json
import os
import re
import subprocess

import pytest
import requests
from bokeh.util.token import generate_jwt_token
from page_driver import SERVE
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from tickbayes.dashboard.server import serve
from tickbayes.filtering import InputError

PASSWORD = "pyproject.toml"  # Also a file's name, which must not matter.


@pytest.fixture(scope="module")
def url():
    command = [*SERVE, "--port", "0", "--no-browser"]
    environment = os.environ | {"TICKBAYES_PASSWORD": PASSWORD}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+/", line) for line in server.stdout)
            yield next(filter(None, found))[0]
        finally:
            server.kill()


@pytest.fixture
def visitor():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def first_message(url, token, cookies):
    """None if the socket is refused or closed."""

    async def listen():
        headers = {"Cookie": "; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies)}
        request = HTTPRequest(f"ws{url.removeprefix('http')}ws", headers=headers)
        try:
            socket = await websocket_connect(request, subprotocols=["bokeh", token])
        except HTTPClientError:
            return None
        message = await asyncio.wait_for(socket.read_message(), 120)
        socket.close()
        return message

    return asyncio.run(listen())


def test_without_the_password_there_is_only_a_form_that_needs_no_network(url, visitor):
    form = visitor.get(url)
    assert form.url.startswith(f"{url}login") and "Bokeh" not in form.text
    assert 'type="password"' in form.text and "//" not in form.text
    again = visitor.post(f"{url}login", {"username": "viewer", "password": "owl"})
    assert "not the password" in again.text and visitor.get(url).url == form.url
    assert first_message(url, generate_jwt_token("mine"), visitor.cookies) is None


def test_with_it_a_link_goes_on_to_its_page_and_only_that_visitor_gets_the_socket(url, visitor):
    link = f"{url}?v=1&scenario=nothing&trade=5"
    visitor.get(link)
    page = visitor.post(f"{url}login", {"username": "viewer", "password": PASSWORD})
    assert page.url == link
    token = re.search(r'"token":\s*"(.*?)"', page.text)[1]
    assert first_message(url, token, []) is None
    assert json.loads(first_message(url, token, visitor.cookies))["msgtype"] == "ACK"


@pytest.mark.parametrize("password", ["", "owl "])
def test_a_password_that_could_not_be_typed_is_refused(password):
    with pytest.raises(InputError, match="TICKBAYES_PASSWORD must not be empty"):
        serve(0, "127.0.0.1", False, None, password)


def test_the_drift_page_is_behind_the_same_password(url, visitor):
    assert visitor.get(f"{url}drift").url.startswith(f"{url}login")
    page = visitor.post(f"{url}login", {"username": "viewer", "password": PASSWORD})
    assert page.url == f"{url}drift"
    token = re.search(r'"token":\s*"(.*?)"', page.text)[1]
    assert first_message(f"{url}drift/", token, []) is None
