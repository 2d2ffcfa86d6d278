// SPDX-License-Identifier: GPL-2.0-or-later
// A trend as SVG. Its places are percentages, so that it fills any width while its text keeps its
// size.
#include <math.h>

#include "query/output/html.h"

#define TREND_LABELS 8
#define TREND_TICKS 4

static const char *const part_names[] = {"used", "unused", "unmeasured", "excused"};

static double part_of(const struct trend_bar *bar, size_t part)
{
    return (double[]){bar->used, bar->unused, bar->unmeasured, bar->excused}[part];
}

// fmax takes 0 for NAN, so an unknown part has no height.
static double height_of(const struct trend_bar *bar)
{
    return fmax(bar->used, 0) + fmax(bar->unused, 0) + fmax(bar->unmeasured, 0) +
           fmax(bar->excused, 0);
}

// The least of 1, 2, 5, 10 and so on that is enough.
static double round_step(double least)
{
    double power = pow(10, floor(log10(least))), factor = least / power;

    return power * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

static struct text format_tick(double value, double top)
{
    return value == 0   ? format_text("0")
           : top >= 1e6 ? format_text("%gM", value / 1e6)
           : top >= 1e4 ? format_text("%gk", value / 1e3)
                        : format_text("%g", value);
}

static void write_bar(struct output *out, const struct trend_bar *bar, double left, double width,
                      double top)
{
    double y = 100;

    html_markup(out, "<g><title>");
    html_text(out, bar->label);
    for (size_t i = 0; i < LENGTH(part_names); i++)
        html_markup(out, "%s %s %s", i ? "," : ":", part_names[i],
                    isnan(part_of(bar, i)) ? "unknown" : format_number(part_of(bar, i)).chars);
    html_markup(out, "</title><rect class=slot x=%.3f%% width=%.3f%% height=100%% />", left, width);
    for (size_t i = 0; i < LENGTH(part_names); i++) {
        double height = 100 * part_of(bar, i) / top;
        if (height > 0)
            html_markup(out, "<rect class=%s x=%.3f%% width=%.3f%% y=%.2f%% height=%.2f%% />",
                        part_names[i], left + 0.1 * width, 0.8 * width, y -= height, height);
    }
    if (height_of(bar) == 0 && isnan(bar->used))
        html_markup(out, "<text x=%.3f%% y=100%% dy=-4>?</text>", left + width / 2);
    html_markup(out, "</g>\n");
}

// A narrow page hides those that are marked as spare.
static void write_bar_labels(struct output *out, const struct trend *trend)
{
    size_t every = MAX(howmany(trend->count, TREND_LABELS), 1);
    size_t count = howmany(trend->count, every), narrow_every = MAX(howmany(count, 3), 1);

    for (size_t i = 0; i < count; i++) {
        html_markup(out, "<text%s x=%.3f%% y=100%% dy=16>", i % narrow_every ? " class=spare" : "",
                    100 * ((double)(i * every) + 0.5) / (double)trend->count);
        html_text(out, trend->bars[i * every].label);
        html_markup(out, "</text>");
    }
}

void html_trend(struct output *out, const struct trend *trend)
{
    double most = 0, width = 100 / (double)trend->count;

    for (size_t i = 0; i < trend->count; i++)
        most = fmax(most, height_of(&trend->bars[i]));
    double step = most > 0 ? round_step(most / TREND_TICKS) : 1;
    int ticks = MAX((int)ceil(most / step), 1);

    html_markup(out, "<figure class=trend>");
    html_element(out, "figcaption", trend->title);
    html_markup(out, "<svg role=img aria-label=\"");
    html_text(out, trend->title);
    html_markup(out, "\">\n");
    for (int i = 0; i <= ticks; i++) {
        double y = 100 - 100.0 * i / ticks;
        html_markup(out,
                    "<line x2=100%% y1=%.2f%% y2=%.2f%% />"
                    "<text class=tick x=-6 y=%.2f%% dy=4>%s</text>\n",
                    y, y, y, format_tick(i * step, ticks * step).chars);
    }
    for (size_t i = 0; i < trend->count; i++)
        write_bar(out, &trend->bars[i], (double)i * width, width, ticks * step);
    write_bar_labels(out, trend);
    html_markup(out, "</svg>\n<div class=legend>");
    for (size_t i = 0; i < LENGTH(part_names); i++)
        html_markup(out, "<span><i class=%s></i>%s</span>", part_names[i], part_names[i]);
    html_markup(out, "</div></figure>\n");
}
