"""Driving the explorer's page as a user does."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

_FLAWS = """
const shown = [...document.querySelectorAll("body *")].filter((each) => each.checkVisibility());
const name = (each) => `${each.closest("[id]")?.id} ${each.tagName}`;
const scrolls = (each) => each.matches("section") || /auto|scroll/.test(getComputedStyle(each).overflowX);
const isWide = (each) => scrolls(each) && each.scrollWidth > each.clientWidth;
const hasText = (each) => "value" in each || [...each.childNodes].some((node) => node.data?.trim());
const size = (each) => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? 1);
const isCut = (each) => {
  const [inner, outer] = [each, each.closest("section")].map((one) => one.getBoundingClientRect());
  return inner.width && (inner.left < outer.left || inner.right > outer.right);
};
const page = document.documentElement;
return [
  ...(page.scrollWidth > innerWidth || page.scrollHeight > innerHeight ? ["the page scrolls"] : []),
  ...shown.filter(isWide).map((each) => `wide: ${name(each)}`),
  ...shown.filter((each) => hasText(each) && size(each) < 11).map((each) => `small: ${name(each)}`),
  ...shown.filter((each) => each.matches("svg text") && isCut(each)).map((each) => `cut off: ${name(each)}`),
];
"""


class Page:
    def __init__(self, browser):
        self.browser = browser

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector, read="each.getAttribute('aria-label') ?? each.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map(each => {read})"
        return self.browser.execute_script(script, selector)

    def until(self, test):
        WebDriverWait(self.browser, 90, 0.05).until(lambda _: test())

    def wait_for(self, selector, text=""):
        self.until(lambda: any(text in each for each in self.texts(selector)))

    def settle(self):
        self.until(lambda: not self.texts("body.busy"))

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()
        self.settle()

    def click(self, selector):
        self.wait_for(selector)
        self.one(selector).click()
        self.settle()

    def choose(self, panel, text):
        self.wait_for(f"#{panel} button", text)
        self.browser.find_element("xpath", f"//*[@id='{panel}']//button[contains(., '{text}')]").click()
        self.settle()

    def enter(self, selector, text):
        self.one(selector).send_keys(Keys.CONTROL, "a")
        self.press(text, Keys.ENTER)

    def retype(self, old, new):
        """Select a piece of the game's text, and type over it."""
        self.click("#show-editor")
        script = """const [editor, old] = arguments, start = editor.value.indexOf(old);
            editor.focus(); editor.setSelectionRange(start, start + old.length);"""
        self.browser.execute_script(script, self.one("#game-text"), old)
        self.press(new)

    def click_cell(self, selector, column, row, columns):
        canvas = self.one(selector)
        width, height = canvas.size["width"], canvas.size["height"]
        across, down = ((at + 0.5) * width / columns for at in (column, row))
        offset = across - width / 2, down - height / 2
        ActionChains(self.browser).move_to_element_with_offset(canvas, *offset).click().perform()
        self.settle()

    def download(self, button, path):
        self.browser.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(path.parent)}
        )
        self.click("[popovertarget=downloads]")
        self.click(button)
        self.until(lambda: path.exists() and path.stat().st_size)
        return path

    def reload(self):
        self.browser.refresh()
        self.settle()

    @property
    def statuses(self):
        return self.texts("#worlds figure:not([hidden]) .status")

    @property
    def pictures(self):
        return self.texts("#worlds figure:not([hidden]) canvas", "each.toDataURL()")

    @property
    def flaws(self):
        """Whatever scrolls sideways, is cut off, or is written in under 11 pixels."""
        return self.browser.execute_script(_FLAWS)
