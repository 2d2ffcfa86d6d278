// SPDX-License-Identifier: GPL-2.0-or-later
// The output for --html: one page that needs no other file.
#include "query/output/html.h"

#include <string.h>

#include "query/base/die.h"
#include "query/output/terminal.h"

static void write_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        size_t plain = strcspn(text, "&<>\"'");
        fwrite(text, 1, plain, stream);
        if (!*(text += plain))
            return;
        fprintf(stream, "&#%d;", *text);
    }
}

// The stream, with the page's head already written.
static FILE *body(struct output *out)
{
    struct html *html = (struct html *)out;
    FILE *stream = out->writer.stream;

    if (html->has_head)
        return stream;
    html->has_head = true;
    fprintf(stream,
            "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
            "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
            "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
            "<link rel=icon href=data:,>\n<style>\n%s</style>\n<title>",
            page_css);
    write_escaped(stream, html->setup.title);
    fputs(" - jobeff</title>\n<main>\n", stream);
    if (html->setup.title_is_heading) {
        fputs("<h1>", stream);
        write_escaped(stream, html->setup.title);
        fputs("</h1>\n", stream);
    }
    return stream;
}

void html_markup(struct output *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfprintf(body(out), format, arguments);
    va_end(arguments);
}

void html_text(struct output *out, const char *text)
{
    write_escaped(body(out), text);
}

void html_element(struct output *out, const char *tag, const char *text)
{
    html_markup(out, "<%s>", tag);
    html_text(out, text);
    html_markup(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

static void write_text(struct text_writer *writer, enum text_kind kind, const char *text)
{
    struct output *out = (struct output *)writer;

    if (kind == TEXT_GAP)
        return;
    html_element(out,
                 kind == TEXT_HEADING   ? "h2"
                 : kind == TEXT_NOTE    ? "p class=note"
                 : kind == TEXT_OPTIONS ? "pre"
                                        : "p",
                 text);
    html_markup(out, "\n");
}

static void write_link(struct output *out, const char *label, const char *url)
{
    if (strncmp(url, "http", strlen("http")) != 0) {
        output_write(out, TEXT_LINE, "%s: %s", label, url);
        return;
    }
    html_markup(out, "<p>");
    html_text(out, label);
    html_markup(out, ": <a href=\"");
    html_text(out, url);
    html_markup(out, "\">");
    html_text(out, url);
    html_markup(out, "</a></p>\n");
}

static void write_headline(struct output *out, const char *text, const char *state,
                           enum outcome outcome)
{
    static const char *const classes[] = {[OUTCOME_RUNNING] = "running",
                                          [OUTCOME_SUCCEEDED] = "succeeded",
                                          [OUTCOME_FAILED] = "failed"};

    html_markup(out, "<header class=%s>", classes[outcome]);
    html_element(out, "span", state);
    html_element(out, "h1", text);
    html_markup(out, "\n</header>\n");
}

static void write_definitions(struct output *out, const struct facts *facts)
{
    for (size_t i = 0; i < facts->count; i++) {
        html_markup(out, "<div>");
        html_element(out, "dt", facts->labels[i]);
        html_element(out, "dd", facts->values[i]);
        html_markup(out, "</div>");
    }
}

static void write_facts(struct output *out, const struct facts *left, const struct facts *right)
{
    html_markup(out, "<dl>");
    write_definitions(out, left);
    write_definitions(out, right);
    html_markup(out, "</dl>\n");
}

static const struct {
    const char *tag, *attributes;
} sections[] = {
    [SECTION_RUN] = {"article", ""},
    [SECTION_CAVEATS] = {"section", " class=caveats"},
    [SECTION_ADVICE] = {"section", " class=advice"},
    [SECTION_OPEN_FOLD] = {"details", " open"},
    [SECTION_FOLD] = {"details", ""},
};

// No newline follows the tag: page.css hides a section that is :empty.
static void begin_section(struct output *out, enum section section, const char *title)
{
    html_markup(out, "<%s%s>", sections[section].tag, sections[section].attributes);
    if (title)
        html_element(out, "summary", title);
}

static void end_section(struct output *out, enum section section)
{
    html_markup(out, "</%s>\n", sections[section].tag);
}

static void close_page(struct output *out)
{
    if (((struct html *)out)->has_head)
        html_markup(out, "</main>\n<footer>jobeff " PACKAGE_VERSION "</footer>\n</html>\n");
}

struct output *output_open_html(struct arena *arena, struct page_setup setup)
{
    static const struct output_ops ops = {
        .link = write_link,
        .headline = write_headline,
        .gauges = html_gauges,
        .facts = write_facts,
        .table_part = html_table_part,
        .table_end = html_table_end,
        .begin = begin_section,
        .end = end_section,
        .charts = html_charts,
        .trend = html_trend,
        .close = close_page,
    };
    struct html *html = must(arena_array(arena, 1, sizeof *html));

    *html = (struct html){{{write_text, stdout, TEXT_COLUMNS}, &ops}, .setup = setup};
    terminal.utf8 = true; // a page is UTF-8 in every locale
    return &html->output;
}
