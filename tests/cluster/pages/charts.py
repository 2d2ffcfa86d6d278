"""A job's charts, in a page that is a file."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from browser import same

# In the chart with that title: the longest row and column in the colour of that name, as shares of its size.
INK = """
const figure = [...document.querySelectorAll(".charts figure")].find(each => each.innerText.startsWith(arguments[0]));
const canvas = figure.querySelector("canvas"), {width, height} = canvas;
const pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data;
const wanted = getComputedStyle(figure.querySelector(`.legend [style*=${arguments[1]}]`)).backgroundColor.match(/\\d+/g);
const rows = new Array(height).fill(0), columns = new Array(width).fill(0);
for (let at = 0; at < pixels.length; at += 4)
    if (wanted.every((part, index) => Math.abs(pixels[at + index] - part) < 30) && pixels[at + 3] == 255)
        rows[Math.floor(at / 4 / width)]++, columns[at / 4 % width]++;
return {across: Math.max(...rows) / width, down: Math.max(...columns) / height};
"""


def times_of(browser):
    """The labels of the time axis, which must be the same in all charts."""
    browser.await_paint()
    times = browser.execute_script("""return [...document.querySelectorAll(".plot")].map(plot =>
        [...plot.querySelectorAll(".dygraph-axis-label-x")].map(label => label.textContent).join())""")
    assert len(times) > 1 and len(set(times)) == 1, times
    return times[0].split(",")


def view_of(browser):
    """The node and the range, after a check that the charts are those."""
    node, start, end = browser.values("form select, form input")
    times = times_of(browser)
    assert start <= times[0] and times[-1] <= end, (start, times, end)
    same(browser.texts(".charts figcaption")[0].startswith("CPUs busy on a node"), node == "")
    return node, start, end


def kill(browser, page):
    browser.get(page)
    same(view_of(browser)[0], "n2")
    legend = browser.texts(".charts figure:nth-child(2) .legend")[0]
    assert legend.endswith("limit: 200 MiB peak: 200 MiB OOM kill at " + browser.texts("h1")[0][-9:-1]), legend
    assert browser.execute_script(INK, "Memory", "bad")["down"] > 0.6
    assert browser.execute_script(INK, "Memory", "text")["across"] > 0.1


def copying(browser, page, expected):
    browser.get(page)
    browser.one(".copyable button").click()
    browser.until(lambda: browser.texts(".copyable button")[0] == "Copied")
    browser.one("[name=from]").send_keys(Keys.CONTROL, "a", "v")
    same(browser.values("[name=from]"), [expected])


def typing(browser, page):
    """Of a job of two minutes."""
    def take(start, end):
        browser.type("from", start)
        browser.type("to", end)
        return (*view_of(browser)[1:], *browser.texts("output"))

    def complaint_at(name, text):
        browser.type(name, text)
        same(browser.values(f"[name={name}]"), [text])
        return browser.texts("output")[0]

    browser.get(page)
    same(take("15", "0:25"), ("00:00:15", "00:00:25"))
    same(take("0:30", "0:40"), ("00:00:30", "00:00:40"))
    same(take("1m", "90s"), ("00:01:00", "00:01:30"))
    same(take("0-0:1", "5:00"), ("00:01:00", "00:02:00", "The charts go from 00:00:00 to 00:02:00."))
    same(take("", ""), ("00:00:00", "00:02:00"))
    same(take("0:0:30", "40"), ("00:00:30", "00:00:40"))
    zoomed = times_of(browser)
    same(complaint_at("to", "0:10"), "The start, 00:00:30, must be before the end, 00:00:10.")
    same(complaint_at("from", "3:00"), "The charts go from 00:00:00 to 00:02:00.")
    assert complaint_at("from", "0:75").startswith('"0:75" is not a time')
    same(times_of(browser), zoomed)


def address(browser, page):
    browser.get(page)
    whole = view_of(browser)
    Select(browser.one("select")).select_by_index(2)
    browser.type("from", "20")
    chosen, shared = view_of(browser), browser.current_url
    same(chosen, (browser.values("option")[2], "00:00:20", "00:02:00"))
    browser.get("data:text/html,elsewhere")
    for step, expected in ((browser.back, chosen), (browser.back, whole), (browser.forward, chosen), (browser.refresh, chosen)):
        step()
        browser.until(lambda: browser.values(".charts select") == [expected[0]])
        same(view_of(browser), expected)
    browser.switch_to.new_window()
    browser.get(shared)
    same(view_of(browser), chosen)
    browser.get(page + "#node=none&from=x&to=-3")
    browser.until(lambda: view_of(browser) == whole)


def gestures(browser, page):
    def swipe(right, down):
        box = browser.execute_script("return document.querySelector('.plot').getBoundingClientRect()")
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for step in range(11):
            browser.execute_cdp_cmd("Input.dispatchTouchEvent", {
                "type": "touchMove" if step else "touchStart",
                "touchPoints": [{"x": x + right * step / 10, "y": y + down * step / 10}]})
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    browser.get(page + "#from=60&to=80")
    ActionChains(browser).key_down(Keys.SHIFT).drag_and_drop_by_offset(browser.one(".plot"), 200, 0).key_up(Keys.SHIFT).perform()
    start, end = (int(value[-5:-3]) * 60 + int(value[-2:]) for value in view_of(browser)[1:])
    assert 45 < start < 58 and end == start + 20, (start, end)

    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    browser.resize(390)
    browser.get(page)
    browser.execute_script("document.querySelector('.plot').scrollIntoView({block: 'center'})")
    whole, place = view_of(browser), browser.execute_script("return scrollY")
    swipe(80, 0)
    zoomed = view_of(browser)
    assert whole[1] < zoomed[1] < zoomed[2] < whole[2], zoomed
    swipe(0, -100)
    browser.until(lambda: browser.execute_script("return scrollY") > place + 50)
    same(view_of(browser), zoomed)


def clicks(browser, page):
    """Of a job with enough nodes for a map."""
    def find_map():
        plot = browser.find_element(By.XPATH, "//figure[starts-with(., \"Each node's CPUs\")]/div")
        browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", plot)
        return plot

    browser.get(page)
    nodes, whole = browser.values("option")[1:], view_of(browser)
    browser.type("from", "2")
    assert view_of(browser) != whole
    ActionChains(browser).double_click(find_map()).perform()
    same(view_of(browser), whole)

    plot = find_map()
    ActionChains(browser).move_to_element_with_offset(plot, 0, 20).perform()
    pointed_at = plot.find_element(By.XPATH, "following-sibling::div").text.split(":")[0]
    assert pointed_at in nodes[len(nodes) // 2:], pointed_at
    ActionChains(browser).click().perform()
    same(view_of(browser)[0], pointed_at)

    browser.resize(1240, 400)
    outlier = next(button for button in browser.find_elements(By.CSS_SELECTOR, "td button") if button.text != pointed_at)
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", outlier)
    outlier.click()
    same(view_of(browser)[0], outlier.text)
    assert abs(browser.execute_script("return document.querySelector('.charts').getBoundingClientRect().top")) < 1
