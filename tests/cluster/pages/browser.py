"""Headless Chromium, with the steps that the tests of pages share."""

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

WIDTH = 1240
PATIENCE_SECONDS = 120


def same(seen, expected):
    assert seen == expected, f"expected {expected!r}, and saw {seen!r}"


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in ("--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server",
                     "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                     "--hide-scrollbars", "--disable-smooth-scrolling", f"--window-size={WIDTH},1600"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        super().__init__(service=Service("/usr/bin/chromedriver"), options=options)

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of the elements that can be seen."""
        return self.execute_script("""return [...document.querySelectorAll(arguments[0])]
            .filter(element => element.checkVisibility()).map(element => element.innerText.replace(/\\s+/g, " ").trim())""",
                                   selector)

    def values(self, selector):
        return self.execute_script("return [...document.querySelectorAll(arguments[0])].map(box => box.value)", selector)

    def until(self, condition):
        return WebDriverWait(self, PATIENCE_SECONDS, 0.1, [WebDriverException]).until(lambda _: condition())

    def leave(self, action):
        """Waits for the page to which the action leads."""
        self.execute_script("window.isOld = true")
        action()
        self.until(lambda: self.execute_script("return !window.isOld && document.readyState == 'complete'"))

    def follow(self, words):
        self.leave(self.find_element(By.LINK_TEXT, words).click)

    def type(self, name, text, then=Keys.TAB):
        self.one(f"[name={name}]").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text, then)

    def await_paint(self):
        self.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def resize(self, width, height=800):
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                             {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.await_paint()

    def cut_off(self):
        """What reaches beyond the window, or scrolls sideways outside a fold."""
        return self.execute_script("""return [document.documentElement, ...document.querySelectorAll(".table:not(details *)")]
            .filter(element => element.scrollWidth > element.clientWidth).map(element => element.innerText.slice(0, 80))""")

    def script_errors(self):
        return [entry["message"] for entry in self.get_log("browser") if entry["source"] != "network"]
