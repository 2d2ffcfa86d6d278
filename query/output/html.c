// SPDX-License-Identifier: GPL-2.0-or-later
// The output for --html: one page that needs no other file.
#include "query/output/html.h"

#include <ctype.h>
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
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; connect-src "
            "'self'\">\n"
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

void html_link(struct output *out, const char *text, const char *target)
{
    const char *job_link = ((const struct html *)out)->setup.job_link;
    bool is_part = target && *target == '#';

    if (!is_part && !(target && job_link)) {
        html_text(out, text);
        return;
    }
    html_markup(out, "<a href=\"%s", is_part ? "#" : "");
    html_text(out, is_part ? "" : job_link);
    for (target += is_part; *target; target++)
        html_markup(out,
                    isalnum((unsigned char)*target) || strchr("_-,", *target) ? "%c" : "%%%02X",
                    (unsigned char)*target);
    html_markup(out, "\">");
    html_text(out, text);
    html_markup(out, "</a>");
}

void html_needs(struct output *out, enum script script)
{
    ((struct html *)out)->scripts |= script | SCRIPT_PAGE;
}

// A note about another job starts with "Job 123".
static void write_note(struct output *out, const char *text)
{
    size_t start = strlen("Job ");
    size_t digits = strncmp(text, "Job ", start) == 0 ? strspn(text + start, "0123456789") : 0;

    html_markup(out, "<p class=note>");
    if (digits > 0)
        html_link(out, format_text("%.*s", (int)(start + digits), text).chars,
                  format_text("%.*s", (int)digits, text + start).chars);
    html_text(out, digits > 0 ? text + start + digits : text);
    html_markup(out, "</p>");
}

static void write_text(struct text_writer *writer, enum text_kind kind, const char *text)
{
    struct output *out = (struct output *)writer;

    if (kind == TEXT_GAP)
        return;
    if (kind == TEXT_NOTE)
        write_note(out, text);
    else
        html_element(out, kind == TEXT_HEADING ? "h2" : kind == TEXT_OPTIONS ? "pre" : "p", text);
    html_markup(out, "\n");
}

static void write_job_link(struct output *out, const char *words, const char *job)
{
    if (((const struct html *)out)->setup.job_link)
        html_link(out, words, job);
}

static void write_copyable(struct output *out, const char *lines)
{
    html_needs(out, SCRIPT_PAGE);
    html_markup(out, "<div class=copyable>");
    html_element(out, "code", lines);
    html_markup(out, "<button type=button hidden>Copy</button></div>\n");
}

static void mark_live(struct output *out)
{
    html_markup(out, "<span class=live hidden></span>\n");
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
    static const char *const classes[] = {
        [OUTCOME_RUNNING] = "running", [OUTCOME_SUCCEEDED] = "good", [OUTCOME_FAILED] = "bad"};

    html_markup(out, "<header class=%s>", classes[outcome]);
    html_element(out, "span class=badge", state);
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
    [SECTION_GROUP] = {"section", " class=group"},
    [SECTION_LINKS] = {"p", " class=links"},
    [SECTION_CAVEATS] = {"section", " class=caveats"},
    [SECTION_ADVICE] = {"section", " class=advice"},
    [SECTION_OPEN_FOLD] = {"details", " open"},
    [SECTION_FOLD] = {"details", ""},
};

// No newline follows the tag: page.css hides a section that is :empty.
static void begin_section(struct output *out, enum section section, const char *title)
{
    html_markup(out, "<%s%s", sections[section].tag, sections[section].attributes);
    if (section == SECTION_GROUP)
        html_markup(out, " id=group-%zu", ++((struct html *)out)->groups);
    html_markup(out, ">");
    if (title)
        html_element(out, "summary", title);
}

static void end_section(struct output *out, enum section section)
{
    html_markup(out, "</%s>\n", sections[section].tag);
}

// In the order in which they need each other.
static const struct {
    enum script needed_for;
    const char *code;
    const char *library, *licence; // NULL for jobeff's own
} scripts[] = {
    {SCRIPT_PAGE, page_js, NULL, NULL},
    {SCRIPT_CHARTS, dygraphs_js, "dygraphs", dygraphs_licence},
    {SCRIPT_CHARTS, charts_js, NULL, NULL},
    {SCRIPT_LIST, jquery_js, "jQuery", jquery_licence},
    {SCRIPT_LIST, datatables_js, "DataTables", datatables_licence},
    {SCRIPT_LIST, list_js, NULL, NULL},
};

static void close_page(struct output *out)
{
    const struct html *html = (const struct html *)out;

    if (!html->has_head)
        return;
    html_markup(out, "</main>\n<footer>jobeff " PACKAGE_VERSION "</footer>\n");
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        if (!(html->scripts & scripts[i].needed_for))
            continue;
        if (scripts[i].library) {
            html_markup(out, "<template>The next script is %s, under this licence:\n",
                        scripts[i].library);
            html_text(out, scripts[i].licence);
            html_markup(out, "</template>\n");
        }
        html_markup(out, "<script>\n%s\n</script>\n", scripts[i].code);
    }
    html_markup(out, "</html>\n");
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
        .job_link = write_job_link,
        .copyable = write_copyable,
        .mark_live = mark_live,
        .begin = begin_section,
        .end = end_section,
        .charts = html_charts,
        .trend = html_trend,
        .close = close_page,
    };
    struct html *html = must(arena_array(arena, 1, sizeof *html));

    *html =
        (struct html){{{write_text, stdout, TEXT_COLUMNS}, &ops, .is_page = true}, .setup = setup};
    terminal.utf8 = true; // a page is UTF-8 in every locale
    format_days_as_hours = true;
    return &html->output;
}
