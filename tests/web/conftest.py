import shutil
from contextlib import AsyncExitStack

import httpx
import pytest
from playwright.async_api import async_playwright, expect
from pytest_asyncio import fixture as async_fixture

from tests.support.waiting import PATIENCE

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_DESK = {"width": 960, "height": 600}


@pytest.fixture
async def visit():
    """`visit(server)` is a new visitor with a cookie jar, who signs in if given a token."""
    async with AsyncExitStack() as stack:

        async def visit(server, token=None):
            address = f"http://{server.web_address}"
            client = httpx.AsyncClient(base_url=address, timeout=PATIENCE)
            await stack.enter_async_context(client)
            if token:
                assert (await client.post("/sign-in", data={"token": token})).status_code == 303
            return client

        yield visit


@async_fixture(scope="module", loop_scope="module")
async def browser():
    found = next(filter(None, map(shutil.which, _BROWSERS)), None)
    assert found, f"the web page's tests need one of {', '.join(_BROWSERS)} on PATH"
    expect.set_options(timeout=1000 * PATIENCE)
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])


@async_fixture(loop_scope="module")
async def open_page(browser):
    """A page in a new profile. A script's error, or a request to another host, fails the test."""
    faults = []
    async with AsyncExitStack() as stack:

        async def open_page(server, address, **options):
            origin = f"http://{server.web_address}"
            options = {"base_url": origin, "reduced_motion": "reduce", "viewport": _DESK} | options
            context = await stack.enter_async_context(await browser.new_context(**options))
            context.set_default_timeout(1000 * PATIENCE)
            page = await context.new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
            page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
            await page.goto(address)
            return page

        yield open_page
    assert not faults
