// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/block.h"

#include "common/analysis/text/caveats.h"
#include "common/analysis/text/ending.h"
#include "common/analysis/text/gauges.h"
#include "common/analysis/text/notes.h"
#include "common/analysis/text/text.h"

// Such a job gets no advice, so that its own error messages stay within what tail shows, unless its
// request may be why it failed.
static bool failed_by_itself(const struct summary *summary)
{
    bool was_ended = summary_oom_node(summary) || summary_ran_out_of_time(summary) ||
                     (summary->has_record && !summary_state_is(summary, "FAILED"));
    return !was_ended && !summary_succeeded(summary);
}

static void write_summary(struct text_writer *out, struct arena *arena,
                          const struct summary *summary, const char *missing_reason)
{
    const char *headline = summary_headline(arena, summary, false);
    struct gauge gauges[GAUGES_MAX];

    if (headline)
        text_write(out, TEXT_HEADING, "%s", headline);
    text_gauges(out, gauges, summary_gauges(summary, gauges));
    text_caveats(out, summary, &(struct job_ending){missing_reason});
}

void text_block(FILE *out, const struct summary *summary, const char *missing_reason,
                const struct settings *settings)
{
    static const char rule[] = "========================================";
    struct text_writer writer = plain_text_writer(out);
    bool has_history = *settings->collector.host;
    struct arena arena = {0};

    fprintf(out, "%.36s jobeff %.36s\n", rule, rule);
    write_summary(&writer, &arena, summary, missing_reason);

    const struct advice advice = advise(&arena, summary, settings->advice);
    if (!failed_by_itself(summary) || advice.resizes & GO_BACK)
        text_advice(&writer, summary, &advice, has_history);
    if (has_history)
        fprintf(out, "Details: %s %s\n", format_query_command(summary).chars,
                format_job_id(summary).chars);
    if (*settings->help_url)
        fprintf(out, "Help: %s\n", format_printable(&arena, settings->help_url, false, SIZE_MAX));
    fprintf(out, "%s%s\n", rule, rule);
    arena_free(&arena);
}
