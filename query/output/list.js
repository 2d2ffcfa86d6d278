// Lets DataTables sort and page the list that html_list.c wrote, and folds its arrays.
/* global addElement, readAddress, writeAddress, jQuery */
"use strict";

const PAGE_ROWS = 50;

// What is unknown comes last, in either direction.
/** @param {number} sign @returns {(a: number, b: number) => number} */
function byFigure(sign) {
    return (a, b) => isNaN(a) || isNaN(b) ? Number(isNaN(a)) - Number(isNaN(b)) : sign * (a - b);
}

class JobList {
    /** @param {Element} section */
    constructor(section) {
        const form = /** @type {HTMLFormElement} */ (section.querySelector("form"));
        const element = /** @type {HTMLTableElement} */ (section.querySelector("table"));
        const headings = [...element.rows[0].cells];

        this.search = /** @type {HTMLInputElement} */ (form.querySelector("input"));
        this.menu = /** @type {HTMLSelectElement} */ (form.querySelector("select"));
        this.closer = /** @type {HTMLElement} */ (form.querySelector("button"));
        this.names = headings.map(heading => heading.textContent || "");
        // Off the page, the rows cost no layout. DataTables gets them as its data.
        this.rows = [...element.tBodies[0].rows];
        element.tBodies[0].replaceChildren();
        this.cells = this.rows.map(row => [...row.cells]);
        /** @type {string[]} */
        this.texts = [];
        /** @type {boolean[]} */
        this.chosen = [];
        this.isRestoring = true;

        jQuery.fn.dataTable.ext.search.push((settings, texts, index) => this.chosen[index]);
        this.table = jQuery(element).DataTable({
            data: this.rows.map((row, index) => [index]),
            columns: headings.map((heading, column) => this.column(heading, column)),
            createdRow: (/** @type {HTMLElement} */ row, /** @type {[number]} */ [index]) => this.fill(row, index),
            dom: "t<'paging'ip>", pageLength: PAGE_ROWS, order: [], orderMulti: false, orderClasses: false,
            deferRender: true, autoWidth: false,
            language: {info: "Lines _START_ to _END_ of _TOTAL_", infoFiltered: "", infoEmpty: "",
                       zeroRecords: "No job matches."},
        });
        section.append(/** @type {Element} */ (section.querySelector(".paging")));
        this.table.on("draw", () => this.isRestoring || this.remember());
        this.setUp(form);
        addEventListener("popstate", () => this.restore());
        this.restore();
    }

    /** @param {HTMLElement} heading @param {number} column */
    column(heading, column) {
        const isFigure = heading.dataset.type === "figure";

        return {
            data: 0, searchable: false, orderSequence: isFigure ? ["desc", "asc"] : ["asc", "desc"],
            render: (/** @type {number} */ index, /** @type {string} */ purpose) =>
                purpose !== "sort" ? "" : isFigure ? Number(this.cells[index][column].dataset.figure)
                    : this.cells[index][column].textContent,
        };
    }

    /** @param {HTMLElement} row @param {number} index */
    fill(row, index) {
        const {className, dataset: {array}} = this.rows[index];

        row.replaceChildren(...this.cells[index]);
        if (className !== "array" || !array)
            return;
        const count = /** @type {Element} */ (row.querySelector("small"));
        const opener = addElement(/** @type {Element} */ (count.parentElement), "button", "", count.textContent || "");
        count.remove();
        opener.onclick = () => this.open(array);
    }

    /** @param {HTMLFormElement} form */
    setUp(form) {
        this.menu.add(new Option("Sort by\u2026", ""));
        for (const name of this.names) {
            this.menu.add(new Option(`${name} \u2193`, `-${name}`));
            this.menu.add(new Option(`${name} \u2191`, name));
        }
        this.menu.onchange = () => this.change({sort: this.menu.value || null}, false);
        this.search.oninput = () => this.change({search: this.search.value || null}, false);
        this.closer.onclick = () => this.open(null);
        form.onsubmit = event => event.preventDefault();
        form.hidden = false;
    }

    /** @param {string | null} array */
    open(array) {
        this.change({array}, true);
        if (array)
            this.closer.focus({preventScroll: true});
        this.search.scrollIntoView({block: "nearest"});
    }

    /** @param {Record<string, string | null>} values @param {boolean} isStep */
    change(values, isStep) {
        writeAddress({...values, page: null}, isStep);
        this.restore();
    }

    // A task has a line of its own only if its array is open, or if it matches and that does not.
    /** @param {string} search @param {string | null} open */
    choose(search, open) {
        const words = search.toLowerCase().split(/\s+/).filter(Boolean), folded = new Set();

        if (words.length > 0 && this.texts.length === 0)
            this.texts = this.cells.map(cells => cells.map(cell =>
                [cell.title, ...[...cell.childNodes].map(node => node.textContent)].join(" ")).join(" ").toLowerCase());
        this.chosen = this.rows.map(({className, dataset: {array}}, index) => {
            const matches = words.every(word => this.texts[index].includes(word));
            if (className !== "array")
                return matches && (open ? array === open : !folded.has(array));
            if (matches)
                folded.add(array);
            return matches && !open;
        });
    }

    restore() {
        const address = readAddress(), sort = address.get("sort") || "", array = address.get("array");
        const column = this.names.indexOf(sort.replace(/^-/, "")), page = Number(address.get("page"));

        this.isRestoring = true;
        this.search.value = address.get("search") || "";
        this.menu.value = column < 0 ? "" : sort;
        this.closer.hidden = !array;
        this.closer.textContent = `Tasks of array ${array} \u2715`;
        this.choose(this.search.value, array);
        this.table.order(column < 0 ? [] : [[column, sort.startsWith("-") ? "desc" : "asc"]]).draw();
        if (Number.isInteger(page) && page > 1)
            this.table.page(Math.min(page, this.table.page.info().pages) - 1).draw("page");
        this.isRestoring = false;
    }

    // After a click on a heading or on a page's number.
    remember() {
        const [order] = this.table.order(), {page} = this.table.page.info();

        this.menu.value = order ? (order[1] === "desc" ? "-" : "") + this.names[order[0]] : "";
        writeAddress({sort: this.menu.value || null, page: page > 0 ? String(page + 1) : null}, false);
        this.search.scrollIntoView({block: "nearest"});
    }
}

const {compare} = new Intl.Collator("en", {numeric: true});
Object.assign(jQuery.fn.dataTable.ext.type.order, {
    "figure-asc": byFigure(1), "figure-desc": byFigure(-1),
    "words-asc": compare, "words-desc": (/** @type {string} */ a, /** @type {string} */ b) => compare(b, a),
});
new JobList(/** @type {Element} */ (document.querySelector(".list")));
