import contextlib
import json
import os
import shutil
import threading

import pytest
from explorer.pages import Page

import counterplay as cp
from counterplay.explorer.server import Server


@pytest.fixture(scope="session")
def chromium():
    from selenium import webdriver

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (program and driver):
        (pytest.fail if os.environ.get("COUNTERPLAY_NEEDS_SHARED") else pytest.skip)(
            "needs chromium and chromedriver"
        )
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in ("--headless=new", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server"):
        options.add_argument(flag)
    # The browser's own background traffic goes nowhere. A page's requests are still logged.
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        laptop = {"width": 1366, "height": 768, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", laptop)
        yield browser


@pytest.fixture
def visit(chromium):
    """Open a page. Afterwards, it must have logged nothing and asked for nothing beyond itself."""
    visited = []

    def forget_the_game():
        chromium.execute_script("if (data.live) store = () => [sessionStorage.clear(), localStorage.clear()]")

    def open_page(address):
        if visited:
            forget_the_game()
        chromium.get("about:blank")
        chromium.get_log("performance")
        chromium.get(address)
        visited.append(address)
        page = Page(chromium)
        page.settle()
        return page

    yield open_page
    forget_the_game()
    assert chromium.get_log("browser") == []
    events = (json.loads(entry["message"])["message"] for entry in chromium.get_log("performance"))
    asked = [
        each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"
    ]
    assert visited[-1] in asked
    assert all(url.startswith(("data:", "blob:", *visited)) for url in asked)


@contextlib.contextmanager
def serving(episode):
    with Server(episode) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        yield lambda episode: stack.enter_context(serving(episode))


@pytest.fixture(scope="session")
def served_heist():
    """Heist at its first tick. A server remembers no game, so the tests can share it."""
    with serving(cp.compile("heist").run()) as server:
        yield server
