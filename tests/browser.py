"""This machine's Chromium, kept from calling out."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from deploy.local.servers import find

_QUIET = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find("chromium"), args=_QUIET)
        yield browser
        browser.close()
