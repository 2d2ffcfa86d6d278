// Draws the charts whose data charts.c wrote into the options of each run's <select>.
/* global addElement, readAddress, writeAddress, Dygraph */
"use strict";

/** @typedef {{name: string, values: (number | null)[]}} Line */
/**
 * Column n begins `from + n * width` seconds after the job's start.
 * @typedef {object} Chart
 * @property {string} title
 * @property {"number" | "bytes" | "rate" | "percent" | "watts" | "map"} unit
 * @property {number} from
 * @property {number} width
 * @property {number | null} limit
 * @property {{time: number, label: string}} [mark] the first failure
 * @property {number} [peak] of the whole run, which may have come between two readings
 * @property {Line[]} lines
 */
/** @typedef {[number, number]} Span seconds after the job's start */
/** @typedef {{v: number, label: string}} Tick */

const COLOURS = 8;
const AXIS_PIXELS = 24;
const MAP_PIXELS = 600;
const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const TIME_STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400];
/** @type {Record<string, number>} */
const TIME_UNITS = {s: 1, m: 60, h: 3600, d: 86400};
// In a job that is shorter than this, a plain number means seconds, and not minutes as in Slurm.
const BRIEF_SECONDS = 600;
const DOUBLE_CLICK_MS = 400;
const DRAG_PIXELS = 6;

/** @param {string} name */
function colour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {number} seconds */
function formatTime(seconds) {
    const whole = Math.round(seconds);
    return String(Math.floor(whole / 3600)).padStart(2, "0") + new Date(whole * 1000).toISOString().slice(13, 19);
}

/**
 * Takes 15, 90s, 1.5h, and Slurm's MM:SS, HH:MM:SS, D-HH, D-HH:MM and D-HH:MM:SS. The rest is NaN.
 * @param {string} text @param {string} plainUnit
 */
function parseTime(text, plainUnit) {
    const [, count, unit] = text.match(/^(\d*\.?\d+) *([smhd])?(?:ec|in)?$/) || [];
    const [, days, clock] = text.match(/^(?:(\d+)-)?(\d+(?::[0-5]?\d){0,2})$/) || [];

    if (count || !clock)
        return Math.round(Number(count) * TIME_UNITS[unit || plainUnit]);
    const parts = clock.split(":").map(Number), first = days ? 2 : parts.length - 1;
    return parts.reduce((sum, part, index) => sum + part * 60 ** (first - index), Number(days || 0) * TIME_UNITS.d);
}

/** @param {number} bytes */
function sizePower(bytes) {
    return Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
}

/** @param {Chart["unit"]} unit @param {number | null | undefined} value */
function formatValue(unit, value) {
    const round = (/** @type {number} */ number) =>
        Number(number < 0.1 ? number.toPrecision(2) : number.toFixed(number < 10 ? 2 : number < 100 ? 1 : 0));

    if (value === null || value === undefined)
        return "no reading";
    if (unit === "bytes" || unit === "rate") {
        const power = sizePower(value);
        return `${round(value / 1024 ** power)} ${SIZE_UNITS[power]}${unit === "rate" ? "/s" : ""}`;
    }
    if (unit === "percent" || unit === "map")
        return `${Math.round(unit === "map" ? value : 100 * value)}%`;
    return `${round(value)}${unit === "watts" ? " W" : ""}`;
}

/** @param {number} from @param {number} to @param {number} step @param {(value: number) => string} format */
function ticksEvery(from, to, step, format) {
    /** @type {Tick[]} */
    const ticks = [];
    for (let count = Math.ceil(from / step); count * step <= to; count++)
        ticks.push({v: count * step, label: format(count * step)});
    return ticks;
}

/** @param {number} from @param {number} to @param {number} pixels */
function timeTicks(from, to, pixels) {
    const least = (to - from) / (pixels / 80);
    const step = TIME_STEPS.find(seconds => seconds >= least) || Math.ceil(least / 86400) * 86400;
    return ticksEvery(from, to, step, formatTime);
}

/** @param {Chart} chart @param {number} top */
function valueTicks(chart, top) {
    if (chart.unit === "map") {
        const every = Math.ceil(chart.lines.length / 8);
        return chart.lines.map((line, row) => ({v: top - row - 0.5, label: String(row)}))
            .filter((tick, row) => row % every === 0);
    }
    const scale = chart.unit === "bytes" || chart.unit === "rate" ? 1024 ** sizePower(top) : 1;
    const power = 10 ** Math.floor(Math.log10(top / scale / 5)) * scale;
    const step = power * ([1, 2, 5].find(factor => top / (power * factor) <= 5) || 10);
    return ticksEvery(0, top, step, value => formatValue(chart.unit, value));
}

// One chart, with its caption and its legend.
class Figure {
    /** @param {Chart} chart @param {Panel} panel */
    constructor(chart, panel) {
        const figure = addElement(panel.grid, "figure");

        this.chart = chart;
        this.panel = panel;
        this.isMap = chart.unit === "map";
        this.time = addElement(addElement(figure, "figcaption", "", chart.title), "small");
        this.plot = addElement(figure, "div", "plot");
        this.legend = addElement(figure, "div", "legend");
        // With less than a pixel for each row, the one odd node could vanish. Two are easier to click.
        const rows = this.isMap ? chart.lines.length : 0;
        this.plot.style.minHeight = `${AXIS_PIXELS + (2 * rows <= MAP_PIXELS ? 2 * rows : rows)}px`;
        /** @type {Dygraph | null} */
        this.graph = null;
        /** @type {CanvasRenderingContext2D | null} */
        this.canvas = null;
    }

    // A step is drawn up to the next row, so each needs one at its end.
    rows() {
        const {from, width, limit, lines} = this.chart, [first, last] = this.panel.whole;
        const columns = lines[0].values.length;

        return Array.from({length: columns + 1}, (_, column) => [
            Math.min(Math.max(from + column * width, first), last),
            ...(this.isMap ? [] : lines.map(line => line.values[Math.min(column, columns - 1)])),
            limit,
        ]);
    }

    top() {
        const {limit, peak, lines} = this.chart;
        const most = Math.max(limit || 0, peak || 0, ...lines.map(line => Math.max(...line.values.map(Number))));
        return this.isMap ? lines.length : (peak || this.chart.mark ? 1.2 : 1.08) * (most || 1);
    }

    draw() {
        const {chart, panel} = this, top = this.top();
        const names = this.isMap ? [] : chart.lines.map((line, index) => `line${index}`);

        // dygraphs takes labels for HTML, so no name is given to it.
        this.graph = new Dygraph(this.plot, this.rows(), {
            labels: ["time", ...names, "limit"],
            colors: [...names.map((name, index) => colour(`line${index % COLOURS}`)), colour("bad")],
            series: {limit: {strokeWidth: 1}, line0: {fillGraph: names.length < 3}},
            stepPlot: true, strokeWidth: 1.6, fillAlpha: 0.12, highlightCircleSize: 0, legend: "never",
            gridLineColor: colour("rule"), gridLineWidth: 1, axisLineColor: colour("rule"), rightGap: 12,
            dateWindow: panel.span, valueRange: [0, top], interactionModel: {},
            axes: {
                x: {ticker: timeTicks, drawGrid: false},
                y: {ticker: () => valueTicks(chart, top), drawGrid: !this.isMap, axisLabelWidth: 64},
            },
            underlayCallback: (/** @type {CanvasRenderingContext2D} */ canvas) => { this.canvas = canvas; },
            drawCallback: (/** @type {Dygraph} */ graph) => this.drawOver(graph),
        });
        this.listen();
        // A legend that changed its height with its figures would move the charts under the pointer.
        const heights = [panel.whole[1] + chart.width, null].map(time => {
            this.describe(time, null);
            return this.legend.offsetHeight;
        });
        this.legend.style.minHeight = `${Math.max(...heights)}px`;
    }

    // dygraphs' own gestures would move this chart alone, and keep a finger from scrolling the page.
    listen() {
        const {plot, panel} = this, band = addElement(plot, "div", "band");
        /** @type {{x: number, time: number, span: Span, pans: boolean} | null} */
        let drag = null;
        let choosing = 0;
        const endDrag = () => {
            drag = null;
            band.style.width = "0";
        };

        plot.onpointerdown = event => {
            if (event.button !== 0)
                return;
            drag = {x: event.clientX, time: this.timeAt(event), span: panel.span, pans: event.shiftKey};
            plot.setPointerCapture(event.pointerId);
            this.point(event);
        };
        plot.onpointermove = event => {
            this.point(event);
            if (drag && drag.pans)
                panel.pan(drag.span, (drag.x - event.clientX) / this.area().w);
            else if (drag)
                Object.assign(band.style, {width: `${Math.abs(event.clientX - drag.x)}px`,
                    left: `${Math.min(event.clientX, drag.x) - plot.getBoundingClientRect().left}px`});
        };
        plot.onpointerup = event => {
            const ended = drag, time = this.timeAt(event), node = this.nodeAt(event);

            endDrag();
            if (ended && ended.pans)
                panel.zoom(panel.span);
            else if (ended && Math.abs(event.clientX - ended.x) >= DRAG_PIXELS)
                panel.zoom([Math.min(ended.time, time), Math.max(ended.time, time)]);
            else if (ended && node && String(panel.span) === String(panel.whole))
                panel.choose(node);
            else if (ended && node && !choosing) // it may be the first half of a double click
                choosing = setTimeout(() => panel.choose(node), DOUBLE_CLICK_MS);
        };
        plot.onpointercancel = endDrag;
        // What a finger has tapped stays in the legends.
        plot.onpointerleave = event => event.pointerType === "touch" || panel.point(null, this, null);
        plot.ondblclick = () => {
            clearTimeout(choosing);
            choosing = 0;
            panel.zoom(panel.whole);
        };
    }

    area() {
        return /** @type {Dygraph} */ (this.graph).getArea();
    }

    /** @param {PointerEvent} event */
    point(event) {
        const time = this.timeAt(event), [from, to] = this.panel.span;

        this.plot.style.cursor = this.nodeAt(event) ? "pointer" : "";
        this.panel.point(time >= from && time < to ? time : null, this, this.lineAt(event));
    }

    /** @param {Dygraph} graph */
    drawOver(graph) {
        if (this.canvas && this.isMap) {
            this.shade(this.canvas, graph);
            this.nameRows();
        } else if (this.canvas) {
            this.drawMarks(this.canvas, graph);
        }
    }

    /** @param {CanvasRenderingContext2D} canvas @param {Dygraph} graph */
    shade(canvas, graph) {
        const {from, width, lines} = this.chart;
        const x = (/** @type {number} */ column) => Math.round(graph.toDomXCoord(from + column * width));
        const y = (/** @type {number} */ row) => Math.round(graph.toDomYCoord(lines.length - row));
        const area = graph.getArea();

        canvas.save();
        canvas.beginPath();
        canvas.rect(area.x, area.y, area.w, area.h);
        canvas.clip();
        canvas.fillStyle = colour("line0");
        lines.forEach((line, row) => line.values.forEach((percent, column) => {
            canvas.globalAlpha = percent === null ? 0 : 0.07 + 0.93 * Math.min(percent, 100) / 100;
            canvas.fillRect(x(column), y(row), x(column + 1) - x(column), y(row + 1) - y(row));
        }));
        canvas.restore();
    }

    /** @param {CanvasRenderingContext2D} canvas @param {Dygraph} graph */
    drawMarks(canvas, graph) {
        const {mark, peak, unit} = this.chart, area = graph.getArea();
        const x = Math.min(graph.toDomXCoord(mark ? mark.time : NaN), area.x + area.w - 2);
        const isMarked = mark && mark.time >= this.panel.span[0] && mark.time <= this.panel.span[1];
        const isLate = x > area.x + area.w / 2;

        canvas.save();
        canvas.font = "bold 11px system-ui, sans-serif";
        if (peak) {
            const y = Math.round(graph.toDomYCoord(peak)), isLeft = !isMarked || isLate;
            canvas.fillStyle = colour("text");
            canvas.textAlign = isLeft ? "left" : "right";
            for (let dash = area.x; dash < area.x + area.w; dash += 8)
                canvas.fillRect(dash, y - 1, 4, 2);
            canvas.fillText(`peak ${formatValue(unit, peak)}`, isLeft ? area.x + 4 : area.x + area.w - 4, y - 5);
        }
        if (isMarked) {
            canvas.fillStyle = colour("bad");
            canvas.textAlign = isLate ? "right" : "left";
            canvas.fillRect(x - 1, area.y, 3, area.h);
            canvas.fillText(mark.label, isLate ? x - 6 : x + 6, area.y + 11);
        }
        canvas.restore();
    }

    // A map's ticks are the numbers of its rows until here.
    nameRows() {
        for (const label of this.plot.querySelectorAll(".dygraph-axis-label-y"))
            label.textContent = this.chart.lines[Number(label.textContent)].name;
    }

    /** @param {MouseEvent} event */
    timeAt(event) {
        return this.graph ? this.graph.toDataXCoord(this.graph.eventToDomCoords(event)[0]) : NaN;
    }

    /** @param {MouseEvent} event */
    lineAt(event) {
        const height = this.graph ? this.graph.toDataYCoord(this.graph.eventToDomCoords(event)[1]) : NaN;
        return this.chart.lines[Math.floor(this.chart.lines.length - height)] || null;
    }

    /** @param {MouseEvent} event */
    nodeAt(event) {
        const line = this.isMap && this.lineAt(event);
        return line && this.panel.nodes.has(line.name) ? line.name : null;
    }

    /** @param {number | null} time @param {Line | null} pointedAt a map's row */
    describe(time, pointedAt) {
        const {from, width, unit, limit, peak, lines} = this.chart;
        const column = Math.floor(((time || 0) - from) / width);
        const add = (/** @type {string} */ text, /** @type {string} */ shade) =>
            addElement(this.legend, "span", "", text).prepend(
                Object.assign(document.createElement("i"), {style: `background: var(--${shade})`}));

        this.time.textContent = time === null ? `a point every ${formatTime(width)}` : `at ${formatTime(time)}`;
        this.legend.textContent = "";
        if (this.isMap && (time === null || !pointedAt))
            add("the fuller the colour, the nearer to 100%" +
                (this.panel.nodes.has(lines[0].name) ? "; click a node for its charts" : ""), "line0");
        for (const [index, line] of (!this.isMap ? lines : time !== null && pointedAt ? [pointedAt] : []).entries())
            add(line.name + (time === null ? "" : `: ${formatValue(unit, line.values[column])}`), `line${index % COLOURS}`);
        if (limit !== null && unit !== "percent")
            add(`limit: ${formatValue(unit, limit)}`, "bad");
        if (peak)
            add(`peak: ${formatValue(unit, peak)}`, "text");
        if (this.chart.mark)
            add(`${this.chart.mark.label} at ${formatTime(this.chart.mark.time)}`, "bad");
    }
}

// The charts of one run, which share a node and a span of time. The page's address holds both.
class Panel {
    /** @param {HTMLElement} section @param {number} index among the page's runs */
    constructor(section, index) {
        const form = /** @type {HTMLFormElement} */ (section.querySelector("form"));

        this.section = section;
        this.suffix = index > 0 ? String(index + 1) : "";
        this.grid = /** @type {HTMLElement} */ (section.lastElementChild);
        this.select = /** @type {HTMLSelectElement} */ (form.querySelector("select"));
        this.complaint = /** @type {HTMLElement} */ (form.querySelector("output"));
        this.inputs = [...form.querySelectorAll("input")];
        this.nodes = new Set([...this.select.options].map(option => option.value));
        this.firstNode = this.select.value;
        /** @type {string | null} */
        this.drawnNode = null;
        /** @type {Span} */
        this.whole = [Number(section.dataset.from), Number(section.dataset.to)];
        this.span = this.whole;
        /** @type {Figure[]} */
        this.figures = [];

        form.onsubmit = event => event.preventDefault();
        /** @type {HTMLElement} */ (form.querySelector("button")).onclick = () => this.zoom(this.whole);
        this.select.onchange = () => this.choose(this.select.value);
        for (const input of this.inputs) {
            input.title = "Time from the job's start, such as 90s, 10m, 0:15 or 1:30:00";
            input.onchange = () => this.takeTimes();
        }
        matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
        addEventListener("popstate", () => this.restore());
        this.linkNodes();
        this.restore();
    }

    // Each node in the run's tables leads to its charts.
    linkNodes() {
        for (const table of /** @type {Element} */ (this.section.parentElement).querySelectorAll("table")) {
            for (const {cells: [cell]} of table.rows[0].cells[0].textContent === "Node" ? table.rows : []) {
                const node = cell.textContent || "";
                if (cell.tagName !== "TD" || !this.nodes.has(node))
                    continue;
                cell.textContent = "";
                addElement(cell, "button", "link", node).onclick = () => this.choose(node);
            }
        }
    }

    restore() {
        const address = readAddress(), node = address.get(`node${this.suffix}`);
        const [from, to] = ["from", "to"].map((key, index) =>
            parseFloat(address.get(key + this.suffix) || String(this.whole[index])));

        this.select.value = node !== null && this.nodes.has(node) ? node : this.firstNode;
        this.show(this.within([from, to]) || this.whole);
        if (this.select.value !== this.drawnNode)
            this.draw();
    }

    /** @param {string} node */
    choose(node) {
        writeAddress({[`node${this.suffix}`]: node === this.firstNode ? null : node}, true);
        this.restore();
        if (this.section.getBoundingClientRect().top < 0)
            this.section.scrollIntoView();
    }

    draw() {
        /** @type {Chart[]} */
        const charts = JSON.parse(this.select.selectedOptions[0].dataset.charts || "");

        this.figures.forEach(figure => figure.graph && figure.graph.destroy());
        this.grid.textContent = "";
        this.drawnNode = this.select.value;
        this.figures = charts.filter(chart => chart.lines.some(line => line.values.some(value => value !== null)))
            .map(chart => new Figure(chart, this));
        // Only now does each know its width.
        this.figures.forEach(figure => figure.draw());
        if (this.figures.length === 0)
            addElement(this.grid, "p", "", `${this.drawnNode} has no readings over time.`);
    }

    /** @param {Span} span @returns {Span | null} its part of the run, in whole seconds */
    within([from, to]) {
        /** @type {Span} */
        const span = [Math.max(Math.floor(from), this.whole[0]), Math.min(Math.ceil(to), this.whole[1])];
        return span[0] < span[1] ? span : null;
    }

    /** @param {Span} span */
    show(span) {
        this.span = span;
        this.complaint.textContent = "";
        this.inputs.forEach((input, index) => { input.value = formatTime(span[index]); });
        this.figures.forEach(figure => figure.graph && figure.graph.updateOptions({dateWindow: span}));
    }

    // An end that is the run's own stays out of the address, and so moves on while the job runs.
    /** @param {Span} span */
    zoom(span) {
        this.show(this.within(span) || this.span);
        writeAddress(Object.fromEntries(["from", "to"].map((key, index) =>
            [key + this.suffix, this.span[index] === this.whole[index] ? null : String(this.span[index])])), false);
    }

    /** @param {Span} span @param {number} share of its length, by which to move it */
    pan([from, to], share) {
        const shift = Math.min(Math.max(Math.round(share * (to - from)), this.whole[0] - from), this.whole[1] - to);
        this.show([from + shift, to + shift]);
    }

    // What cannot be used stays in its box, as the other box may be the next to change.
    takeTimes() {
        const [first, last] = this.whole, texts = this.inputs.map(input => input.value.trim().toLowerCase());
        const [from, to] = texts.map((text, index) =>
            text ? parseTime(text, last < BRIEF_SECONDS ? "s" : "m") : this.whole[index]);
        const extent = `The charts go from ${formatTime(first)} to ${formatTime(last)}.`;

        if (isNaN(from + to)) {
            this.complaint.textContent = `"${texts[isNaN(from) ? 0 : 1]}" is not a time such as 90s, 10m, 0:15 or 1:30:00.`;
        } else if (from >= last || (from < to && to <= first)) {
            this.complaint.textContent = extent;
        } else if (from >= to) {
            this.complaint.textContent = `The start, ${formatTime(from)}, must be before the end, ${formatTime(to)}.`;
        } else {
            this.zoom([from, to]);
            this.complaint.textContent = from < first || to > last ? extent : "";
        }
    }

    /** @param {number | null} time @param {Figure} under @param {Line | null} line */
    point(time, under, line) {
        this.figures.forEach(figure => figure.describe(time, figure === under ? line : null));
    }
}

document.querySelectorAll("section.charts").forEach((section, index) =>
    new Panel(/** @type {HTMLElement} */ (section), index));
