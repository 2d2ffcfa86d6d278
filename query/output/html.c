// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/output/html.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/analysis/text/text.h"
#include "query/base/die.h"
#include "query/output/terminal.h"

static struct {
    const struct options *options;
    FILE *out; // what standard output was
    bool has_head;
    struct buffer line;
    const char *next_tag;
} page;

static const char *title_of(const struct options *options)
{
    switch (options->view) {
    case VIEW_LIST:
        return "Jobs";
    case VIEW_ROLLUP:
        return "Roll-up";
    case VIEW_TOTALS:
        return "Totals";
    case VIEW_COMPARE:
        return "Two runs";
    default:
        return options->job_count == 1
                   ? must(arena_printf(options->arena, "Job %s",
                                       format_name(options->arena, options->jobs->as_typed)))
                   : "Jobs";
    }
}

static void write_escaped(const char *text)
{
    for (; *text; text++) {
        size_t plain = strcspn(text, "&<>\"'");
        fwrite(text, 1, plain, page.out);
        if (!*(text += plain))
            return;
        fprintf(page.out, "&#%d;", *text);
    }
}

static FILE *body(void)
{
    if (page.has_head)
        return page.out;
    page.has_head = true;
    fprintf(page.out,
            "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
            "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
            "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
            "<link rel=icon href=data:,>\n<style>\n%s</style>\n<title>",
            page_css);
    write_escaped(title_of(page.options));
    fputs(" - jobeff</title>\n<main>\n", page.out);
    if (page.options->view != VIEW_JOB)
        fprintf(page.out, "<h1>%s</h1>\n", title_of(page.options));
    return page.out;
}

void page_markup(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfprintf(body(), format, arguments);
    va_end(arguments);
}

void page_text(const char *text)
{
    body();
    write_escaped(text);
}

void page_element(const char *tag, const char *text)
{
    page_markup("<%s>", tag);
    page_text(text);
    page_markup("</%.*s>", (int)strcspn(tag, " "), tag);
}

void page_next_line(const char *tag)
{
    page.next_tag = tag;
}

void page_job_id(const char *text)
{
    size_t job = strcspn(text, "+");

    if (!page.options->link || !*text || text[strspn(text, "0123456789_+")]) {
        page_text(text);
        return;
    }
    page_markup("<a href=\"");
    page_text(page.options->link);
    page_markup("%.*s%s%s\">%s</a>", (int)job, text, text[job] ? "%2B" : "",
                text[job] ? text + job + 1 : "", text);
}

// The text views mark a note with a star, and indent options.
static void write_line(const char *line)
{
    if (!*line)
        return;
    if (page.next_tag)
        page_element(page.next_tag, line);
    else if (strncmp(line, "* ", 2) == 0)
        page_element("p class=note", line + 2);
    else if (strncmp(line, "    ", 4) == 0)
        page_element("pre", line + 4);
    else
        page_element("p", line);
    page_markup("\n");
    page.next_tag = NULL;
}

static ssize_t write_lines(void *unused, const char *bytes, size_t size)
{
    (void)unused;
    for (size_t i = 0; i < size; i++) {
        const char byte = (char)(bytes[i] == '\n' ? '\0' : bytes[i]);
        MUST_APPEND(&page.line, byte);
        if (byte)
            continue;
        write_line((const char *)page.line.bytes);
        page.line.size = 0;
    }
    return (ssize_t)size;
}

void page_open(const struct options *options)
{
    page.options = options;
    page.out = stdout;
    stdout = must(fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_lines}));
    setbuf(stdout, NULL); // lines must keep their place among the markup
    terminal = (struct terminal){.utf8 = true, .columns = TEXT_COLUMNS};
    text_stop_folding();
}

void page_close(void)
{
    fclose(stdout);
    stdout = page.out;
    if (page.has_head)
        fputs("</main>\n<footer>jobeff " PACKAGE_VERSION "</footer>\n</html>\n", stdout);
    buffer_free(&page.line);
    page.out = NULL;
}

bool page_is_open(void)
{
    return page.out != NULL;
}
