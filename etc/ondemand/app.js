// Leads back to the last list, sends the choices, and shows a page anew while its job runs.

const REFRESH_SECONDS = 30;
const QUIET_SECONDS = 10; // since the reader last clicked, typed or scrolled
const LAST_LIST = "jobeff.list";

/** @param {HTMLFormElement} form */
function setUpChoices(form) {
    const dates = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[type=date]")]);
    const period = /** @type {HTMLSelectElement | null} */ (form.querySelector("[name=period]"));
    const hasDates = () => period !== null && period.value === "dates";
    const showDates = () => dates.forEach((date, index) =>
        Object.assign(date, {hidden: !hasDates(), disabled: !hasDates(), required: index === 0}));

    for (const menu of form.querySelectorAll("select"))
        menu.onchange = () => {
            showDates();
            if (menu !== period || !hasDates())
                form.requestSubmit();
        };
    // The list's search and order are in the hash, and outlast a change of period.
    form.onsubmit = () => {
        const view = new URLSearchParams(location.hash.slice(1));
        view.delete("page");
        form.action = location.pathname + (String(view) && `#${view}`);
    };
    // Back may bring the page as it was left, with the choice that led away from it.
    addEventListener("pageshow", () => {
        form.reset();
        showDates();
    });
    showDates();
    addEventListener("pagehide", () => sessionStorage.setItem(LAST_LIST, location.search + location.hash));
}

function isServed() {
    return fetch("?ping", {redirect: "error"}).then(answer => answer.ok, () => false);
}

// The address holds the charts' view, and the history the folds, the place on the page and what is being typed.
function keepRefreshing() {
    const folds = [...document.querySelectorAll("details")];
    const note = Object.assign(document.createElement("small"),
        {textContent: `Shown at ${new Date().toLocaleTimeString()}, and anew every ${REFRESH_SECONDS} seconds`});
    let lastUse = -Infinity;

    (document.querySelector(".ways") || document.body).append(note);
    for (const kind of ["pointerdown", "keydown", "wheel"])
        addEventListener(kind, () => { lastUse = Date.now(); }, {passive: true});
    setInterval(async () => {
        // The browser's own page for a server that is away would end the refreshing.
        if (document.hidden || !await isServed() || Date.now() < lastUse + QUIET_SECONDS * 1000)
            return;
        const {name, value} = /** @type {HTMLInputElement} */ (document.activeElement);
        history.replaceState({open: folds.map(fold => fold.open), scroll: scrollY, box: name, typed: value}, "");
        location.reload();
    }, REFRESH_SECONDS * 1000);
}

function restorePlace() {
    /** @type {{open: boolean[], scroll: number, box?: string, typed: string}} */
    const {open, scroll, box, typed} = history.state;
    const input = [...document.querySelectorAll("input")].find(each => each.name === box);

    if (input)
        addEventListener("pageshow", () => Object.assign(input, {value: typed}).focus({preventScroll: true}), {once: true});
    document.querySelectorAll("details").forEach((fold, index) => { fold.open = Boolean(open[index]); });
    scrollTo(0, scroll);
    history.replaceState(null, "");
}

const choices = /** @type {HTMLFormElement | null} */ (document.querySelector(".choices"));
const back = document.querySelector(".back");

if (choices)
    setUpChoices(choices);
if (back)
    back.setAttribute("href", location.pathname + (sessionStorage.getItem(LAST_LIST) || ""));
if (history.state)
    restorePlace();
if (document.querySelector(".live"))
    keepRefreshing();
