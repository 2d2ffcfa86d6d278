// SPDX-License-Identifier: GPL-2.0-or-later
// A page's graphics: gauges as SVG, and the data from which the browser draws charts.
#include <math.h>

#include "query/output/html.h"

void html_gauges(struct output *out, const struct gauge *gauges, size_t count)
{
    static const char arc[] = "pathLength=100 d=\"M6 50a44 44 0 0 1 88 0\"";

    html_markup(out, "<div class=gauges>\n");
    for (size_t i = 0; i < count; i++) {
        html_markup(out,
                    "<figure><svg viewBox=\"0 0 100 52\" aria-hidden=true><path %s />"
                    "<path class=filled %s stroke-dasharray=\"%.1f 200\" /></svg>",
                    arc, arc, 100 * fmin(fmax(gauges[i].fraction, 0), 1));
        html_element(out, "strong", format_percent(gauges[i].fraction).chars);
        html_element(out, "figcaption", gauges[i].label);
        html_element(out, "small", gauges[i].detail.chars);
        html_markup(out, "</figure>\n");
    }
    html_markup(out, "</div>\n");
}

// Each entry holds its own JSON, so a browser parses only that of the chosen node.
static void write_entry(struct output *out, const struct chart_menu_entry *entry, bool is_first)
{
    html_markup(out, "<option%s value=\"", is_first ? " selected" : "");
    html_text(out, entry->node);
    html_markup(out, "\" data-charts=\"");
    html_text(out, entry->json);
    html_markup(out, "\">");
    html_text(out, entry->label);
    html_markup(out, "</option>\n");
}

void html_charts(struct output *out, const struct chart_menu *menu)
{
    html_needs(out, SCRIPT_CHARTS);
    html_markup(out,
                "<section class=charts data-from=%.0f data-to=%.0f>\n"
                "<form autocomplete=off><select aria-label=Node>\n",
                floor(menu->from), ceil(menu->to));
    for (size_t i = 0; i < menu->count; i++)
        write_entry(out, &menu->entries[i], i == menu->first);
    html_markup(out, "</select><small>Drag across a chart to zoom.</small>\n"
                     "<label>From <input name=from></label><label>to <input name=to></label>"
                     "<button type=button>Whole job</button><output role=alert></output></form>\n"
                     "<noscript>The charts need JavaScript.</noscript><div></div></section>\n");
}
