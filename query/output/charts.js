// Draws the charts whose data charts.c wrote into the options of each run's <select>.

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
 * @property {Line[]} lines
 */
/** @typedef {[number, number]} Span seconds after the job's start */
/** @typedef {{v: number, label: string}} Tick */

const COLOURS = 8;
const AXIS_PIXELS = 24;
const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const TIME_STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400];
const TIME_PATTERN = "(?:(\\d+)-)?(\\d+):([0-5]\\d):([0-5]\\d)";

/** @param {string} name */
function colour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {number} seconds */
function formatTime(seconds) {
    const days = Math.floor(Math.round(seconds) / 86400);
    return (days > 0 ? `${days}-` : "") + new Date(Math.round(seconds) * 1000).toISOString().slice(11, 19);
}

/** @param {string} text */
function parseTime(text) {
    const [, days = 0, hours, minutes, seconds] = text.match(`^${TIME_PATTERN}$`) || [];
    return ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds);
}

/** @param {number} bytes */
function sizePower(bytes) {
    return Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
}

/** @param {Chart["unit"]} unit @param {number | null | undefined} value */
function formatValue(unit, value) {
    const round = (/** @type {number} */ number) => Number(number.toFixed(number < 10 ? 2 : number < 100 ? 1 : 0));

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

/** @param {HTMLElement} parent @param {string} tag @param {string} [className] @param {string} [text] */
function addElement(parent, tag, className = "", text = "") {
    return parent.appendChild(Object.assign(document.createElement(tag), {className, textContent: text}));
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
        // With less than a pixel for each row, the one odd node could vanish.
        this.plot.style.minHeight = `${AXIS_PIXELS + (this.isMap ? chart.lines.length : 0)}px`;
        /** @type {Dygraph | null} */
        this.graph = null;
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
        const {limit, lines} = this.chart;
        const most = Math.max(limit || 0, ...lines.map(line => Math.max(...line.values.map(Number))));
        return this.isMap ? lines.length : 1.08 * (most || 1);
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
            dateWindow: panel.span, valueRange: [0, top],
            axes: {
                x: {ticker: timeTicks, drawGrid: false},
                y: {ticker: () => valueTicks(chart, top), drawGrid: !this.isMap, axisLabelWidth: 64},
            },
            underlayCallback: (/** @type {CanvasRenderingContext2D} */ canvas, /** @type {unknown} */ area,
                               /** @type {Dygraph} */ graph) =>
                this.isMap ? this.shade(canvas, graph) : this.drawMark(canvas, graph),
            drawCallback: () => this.nameRows(),
            zoomCallback: (/** @type {number} */ from, /** @type {number} */ to) => panel.zoom([from, to]),
        });
        this.plot.onmousemove = event => panel.point(this.timeAt(event), this, this.lineAt(event));
        this.plot.onmouseleave = () => panel.point(null, this, null);
        this.plot.ondblclick = () => panel.zoom(panel.whole);
        this.describe(null, null);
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
    drawMark(canvas, graph) {
        const area = graph.getArea(), x = graph.toDomXCoord(this.chart.mark ? this.chart.mark.time : NaN);

        canvas.save();
        canvas.fillStyle = colour("bad");
        if (x >= area.x && x <= area.x + area.w)
            canvas.fillRect(x - 1, area.y, 3, area.h);
        canvas.restore();
    }

    // A map's ticks are the numbers of its rows until here.
    nameRows() {
        for (const label of this.isMap ? this.plot.querySelectorAll(".dygraph-axis-label-y") : [])
            label.textContent = this.chart.lines[Number(label.textContent)].name;
    }

    /** @param {MouseEvent} event */
    timeAt(event) {
        const time = this.graph ? this.graph.toDataXCoord(this.graph.eventToDomCoords(event)[0]) : NaN;
        return time >= this.panel.span[0] && time < this.panel.span[1] ? time : null;
    }

    /** @param {MouseEvent} event */
    lineAt(event) {
        const height = this.graph ? this.graph.toDataYCoord(this.graph.eventToDomCoords(event)[1]) : NaN;
        return this.chart.lines[Math.floor(this.chart.lines.length - height)] || null;
    }

    /** @param {number | null} time @param {Line | null} pointedAt a map's row */
    describe(time, pointedAt) {
        const {from, width, unit, limit, lines} = this.chart;
        const column = Math.floor(((time || 0) - from) / width);
        const add = (/** @type {string} */ text, /** @type {string} */ shade) =>
            addElement(this.legend, "span", "", text).prepend(
                Object.assign(document.createElement("i"), {style: `background: var(--${shade})`}));

        this.time.textContent = time === null ? `a point every ${formatTime(width)}` : `at ${formatTime(time)}`;
        this.legend.textContent = "";
        if (this.isMap && (time === null || !pointedAt))
            add("the fuller the colour, the nearer to 100%", "line0");
        for (const [index, line] of (!this.isMap ? lines : time !== null && pointedAt ? [pointedAt] : []).entries())
            add(line.name + (time === null ? "" : `: ${formatValue(unit, line.values[column])}`), `line${index % COLOURS}`);
        if (limit !== null && unit !== "percent")
            add(`limit: ${formatValue(unit, limit)}`, "bad");
        if (this.chart.mark)
            add(`${this.chart.mark.label} at ${formatTime(this.chart.mark.time)}`, "bad");
    }
}

// The charts of one run, which share a node and a span of time.
class Panel {
    /** @param {HTMLElement} section */
    constructor(section) {
        const form = /** @type {HTMLFormElement} */ (section.querySelector("form"));

        this.grid = /** @type {HTMLElement} */ (section.lastElementChild);
        this.select = /** @type {HTMLSelectElement} */ (form.querySelector("select"));
        this.inputs = [...form.querySelectorAll("input")];
        /** @type {Span} */
        this.whole = [Number(section.dataset.from), Number(section.dataset.to)];
        this.span = this.whole;
        /** @type {Figure[]} */
        this.figures = [];

        form.onsubmit = event => event.preventDefault();
        /** @type {HTMLElement} */ (form.querySelector("button")).onclick = () => this.zoom(this.whole);
        this.select.onchange = () => this.draw();
        for (const input of this.inputs) {
            Object.assign(input, {pattern: TIME_PATTERN, title: "Time from the job's start, as [DAYS-]HH:MM:SS"});
            input.onchange = () => form.reportValidity() &&
                this.zoom([parseTime(this.inputs[0].value), parseTime(this.inputs[1].value)]);
        }
        matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
        this.draw();
    }

    draw() {
        /** @type {Chart[]} */
        const charts = JSON.parse(this.select.selectedOptions[0].dataset.charts || "");

        this.figures.forEach(figure => figure.graph && figure.graph.destroy());
        this.grid.textContent = "";
        this.figures = charts.filter(chart => chart.lines.some(line => line.values.some(value => value !== null)))
            .map(chart => new Figure(chart, this));
        // Only now does each know its width.
        this.figures.forEach(figure => figure.draw());
        this.zoom(this.span);
    }

    /** @param {Span} span */
    zoom([from, to]) {
        /** @type {Span} */
        const span = [Math.max(Math.floor(from), this.whole[0]), Math.min(Math.ceil(to), this.whole[1])];

        if (span[0] < span[1])
            this.span = span;
        this.inputs.forEach((input, index) => { input.value = formatTime(this.span[index]); });
        this.figures.forEach(figure => figure.graph && figure.graph.updateOptions({dateWindow: this.span}));
    }

    /** @param {number | null} time @param {Figure} under @param {Line | null} line */
    point(time, under, line) {
        this.figures.forEach(figure => figure.describe(time, figure === under ? line : null));
    }
}

for (const section of document.querySelectorAll("section.charts"))
    new Panel(/** @type {HTMLElement} */ (section));
