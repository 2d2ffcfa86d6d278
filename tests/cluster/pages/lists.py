"""Lists and other tables, in a page that is a file."""

from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from browser import same


def column(browser, heading):
    place = browser.execute_script("return [...document.querySelectorAll('th')].map(th => th.textContent)").index(heading)
    return browser.texts(f"tbody td:nth-child({place + 1})")


def sort_by(browser, heading):
    browser.find_element(By.XPATH, f"//th[. = '{heading}']").click()


def paging(browser, page, falling, rising):
    """Those are the ids of over 100 jobs, as jobeff-query sorts them by CPU use."""
    ids = falling.split()
    browser.get(page)
    same(browser.texts(".dataTables_info"), [f"Lines 1 to 50 of {len(ids)}"])
    sort_by(browser, "CPU use")
    same(column(browser, "Job"), ids[:50])
    browser.one(".paging .next").click()
    browser.refresh()
    same(column(browser, "Job"), ids[50:100])
    sort_by(browser, "CPU use")
    same(column(browser, "Job"), rising.split()[:50])
    browser.type("search", ids[70])
    same(column(browser, "Job"), [ids[70]])
    browser.type("search", "nothing")
    same(browser.texts("tbody td"), ["No job matches."])

    browser.resize(390)
    browser.type("search", "")
    Select(browser.one("[name=sort]")).select_by_value("Job")
    same(column(browser, "Job"), sorted(ids)[:50])
