"""The OnDemand app, with a live collector. app.bats has run the jobs, and put TAG in their names."""

import os

from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from browser import same
from lists import column, sort_by

TAG = os.environ["TAG"]
STAFF_VIEWS = ("all", "running", "totals", "nodes")
OWN_TABS = ["My jobs", "By name"]


def heading(browser):
    return browser.texts("h1, h2")[0]


def line_of(browser, job):
    [line] = [text for text in browser.texts("tbody tr") if text.split()[0] == job]
    return line


def the_list(browser, url, killed, array, running):
    browser.get(url)
    browser.type("search", TAG)
    same(browser.texts("nav a"), OWN_TABS)
    assert browser.texts(".choices + p")[0].startswith("From 2")
    assert " FAILED out of memory " in line_of(browser, killed) and " MiB OOM kill" in line_of(browser, killed)
    assert line_of(browser, array).startswith(f"{array} 3 tasks sweep-{TAG} 1 of 3 FAILED 1 with exit code 3; 2 completed ")
    assert " RUNNING " in line_of(browser, running)
    assert not [job for job in column(browser, "Job") if job.startswith(array + "_")]

    # Only the killed job has a time limit, and what is unknown comes last either way.
    for _ in range(2):
        sort_by(browser, "Of limit")
        same(column(browser, "Job")[0], killed)
    browser.type("search", array + "_2")
    same(column(browser, "Job"), [array + "_2"])
    browser.type("search", f"SWEEP-{TAG} exit")
    same(column(browser, "Job"), [f"{array} 3 tasks"])
    browser.one("td button").click()
    same(column(browser, "Job"), [array + "_2"])
    browser.type("search", "sweep")
    same(sorted(column(browser, "Job")), [f"{array}_{task}" for task in (1, 2, 3)])

    browser.follow(array + "_2")
    assert heading(browser).startswith(f"Job {array}_2 (")
    browser.follow(f"Roll-up of array {array}")
    assert heading(browser).startswith(f"Array {array} (")
    browser.follow("\u2190 Back to the list")
    same((browser.values("[name=search]"), len(column(browser, "Job"))), (["sweep"], 3))
    browser.one("[name=array]").click()
    browser.follow(array)
    assert heading(browser).startswith(f"Array {array} (")


def periods(browser, url, killed):
    browser.get(f"{url}#search=killed-{TAG}")
    fortnight = browser.texts(".choices + p")
    browser.leave(lambda: Select(browser.one("[name=period]")).select_by_value("1d"))
    assert browser.texts(".choices + p") > fortnight
    same(column(browser, "Job"), [killed])
    browser.back()
    browser.until(lambda: browser.values("[name=period]") == ["14d"])

    Select(browser.one("[name=period]")).select_by_value("dates")
    browser.execute_script("for (const box of document.querySelectorAll('[type=date]')) box.value = '2020-02-03'")
    browser.leave(browser.one(".choices button").click)
    same(browser.texts("main p"), ["You have run no jobs in this period."])
    browser.get(f"{url}?period=dates&from=2099-01-01")
    same(browser.texts("main p"), ["You have run no jobs in this period."])


def ids(browser, url, killed, parts, requeued):
    for typed in (f"{killed}.batch", f"slurm-{killed}.out", f"{killed}%20", f"{killed}+"):
        browser.get(f"{url}?job={typed}")
        assert heading(browser).startswith(f"Job {killed} ("), typed
    browser.get(f"{url}?job={parts}+1")
    same([text.split()[1] for text in browser.texts("h1")], [parts + "+1"])
    browser.follow(f"All parts of job {parts}")
    same([text.split()[1] for text in browser.texts("h1")], [parts + "+0", parts + "+1"])
    browser.leave(lambda: browser.type("find", f" {parts}+0 ", Keys.ENTER))
    same([text.split()[1] for text in browser.texts("h1")], [parts + "+0"])

    browser.leave(lambda: browser.type("find", requeued, Keys.ENTER))
    same(browser.texts("header .badge"), ["CANCELLED", "REQUEUED"])
    browser.leave(lambda: browser.type("find", f"{killed} {requeued}", Keys.ENTER))
    browser.follow("Side by side")
    browser.follow(killed)
    assert heading(browser).startswith(f"Job {killed} (")

    for typed, words in (("99999", "No job 99999: "), ("abc", "'abc' is not a job id"), ("--help", "'--help' is not a job id")):
        browser.get(f"{url}?job={typed}")
        assert browser.texts("main")[0].count(words) == 1 and "jobeff-query" not in browser.texts("main")[0], typed
    browser.follow("\u2190 Back to the list")
    same(heading(browser), "My jobs")


def others(browser, bobs_url, carols_url, killed, running):
    browser.get(f"{bobs_url}?job={killed}")
    same((heading(browser), browser.texts("nav a")), ("There is no such job", OWN_TABS))
    for view in STAFF_VIEWS:
        browser.get(f"{bobs_url}?view={view}")
        assert "alice" not in browser.texts("main")[0], view

    browser.get(carols_url)
    browser.follow("Running now")
    browser.type("search", TAG)
    assert " alice " in line_of(browser, running) and column(browser, "Idle for")
    browser.follow("All jobs")
    browser.leave(lambda: browser.type("where", f"JobName=killed-{TAG}", Keys.ENTER))
    same(column(browser, "Job"), [killed])
    browser.follow(killed)
    assert heading(browser).startswith(f"Job {killed} (")
    browser.follow("Totals")
    assert "alice" in browser.texts("td") and browser.texts(".trend")
    browser.leave(lambda: Select(browser.one("[name=by]")).select_by_value("node"))
    assert "n2" in browser.texts("td")
    browser.follow("Sick nodes")
    assert "n1" in browser.texts("td")
    browser.get(f"{carols_url}?view=all&where=Nothing>1")
    same(heading(browser), "That cannot be shown")
    same(browser.values("[name=where]"), ["Nothing>1"])


def widths(browser, staffs_url, url, killed, array, running):
    """The running job has a name of 200 letters."""
    for query in (*(f"view={view}" for view in STAFF_VIEWS), "view=rollup", f"job={array}", f"job={running}",
                  f"view=compare&job={killed},{running}", f"view=compare&job={killed},{running},{array}_1,{array}_2"):
        browser.get(f"{staffs_url if query[5:] in STAFF_VIEWS else url}?{query}")
        assert browser.texts("td, dd"), query
        for width in (390, 768, 1000, 1280, 1500, 1920):
            browser.resize(width)
            same((query, width, browser.cut_off()), (query, width, []))

    browser.get(f"{url}?job={killed}")
    browser.resize(390)
    before, scrolled, after = browser.execute_script("""const table = document.querySelector("details .table");
        const left = () => table.querySelector("td").getBoundingClientRect().left;
        return [left(), (table.scrollLeft = 100, table.scrollLeft), left()]""")
    same((scrolled, after), (100, before))


def refreshing(browser, url, killed, running):
    def refresh():
        browser.leave(lambda: browser.execute_script("timers.forEach(timer => timer())"))

    browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument",
                            {"source": "timers = []; setInterval = timer => timers.push(timer)"})
    browser.get(f"{url}?job={killed}")
    same(browser.execute_script("return timers.length"), 0)
    browser.resize(1240, 500)
    browser.get(f"{url}?job={running}#from=2")
    first = heading(browser)
    browser.execute_script("document.querySelector('details:last-of-type').open = true; scrollTo(0, 400)")
    browser.execute_script("Object.assign(document.querySelector('[name=find]'), {value: '12'}).focus({preventScroll: true})")
    browser.until(lambda: refresh() or heading(browser) != first)
    same(browser.values("[name=from]"), ["00:00:02"])
    same(browser.execute_script("return [document.querySelector('details:last-of-type').open, scrollY]"), [True, 400])
    browser.until(lambda: browser.execute_script("return document.activeElement.value") == "12")


def partly_started(browser, url, array):
    browser.get(f"{url}#search=partly-{TAG[1:]}")
    same(column(browser, "Job"), [f"{array} 2 of 5 tasks"])
    browser.follow(array)
    assert "The array has 5 tasks. The others have not started" in browser.texts("main")[0]
    assert browser.texts(".ways small")[0].startswith("Shown at ")
