// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/block.h"

#include "common/analysis/text/notes.h"
#include "common/analysis/text/text.h"

// Its own last words must stay in view of tail.
static bool failed_by_itself(const struct summary *summary)
{
    bool was_ended =
        summary_oom_node(summary) || (summary->has_record && !summary_state_is(summary, "FAILED"));
    return !was_ended && !summary_succeeded(summary);
}

void text_block(FILE *out, const struct summary *summary, const char *unheard,
                const struct settings *settings)
{
    static const char rule[] = "========================================";
    const struct text_style style = {.job_is_ending = true, .unheard = unheard};
    bool has_history = *settings->collector.host;
    struct arena arena = {0};

    fprintf(out, "%.36s jobeff %.36s\n", rule, rule);
    text_summary(out, summary, &style);
    if (!failed_by_itself(summary)) {
        const struct advice advice = advise(&arena, summary, settings->advice);
        text_advice(out, summary, &advice, has_history);
    }
    if (has_history)
        fprintf(out, "Details: jobeff-query %s\n", format_job_id(summary).chars);
    if (*settings->help_url)
        fprintf(out, "Help: %s\n", format_printable(&arena, settings->help_url, false, SIZE_MAX));
    fprintf(out, "%s%s\n", rule, rule);
    arena_free(&arena);
}
