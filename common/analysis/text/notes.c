// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/notes.h"

#include <string.h>

static struct text old_text(const struct change *change)
{
    return *change->old.chars    ? change->old
           : change->may_replace ? format_text("any --%s", slurm_options[change->option].name)
                                 : format_text("(not set)");
}

void text_changes(struct text_writer *out, const struct changes *changes)
{
    const struct change *end = changes->list + changes->count;
    int width = 0;

    for (const struct change *change = changes->list; change < end; change++)
        width = MAX(width, (int)strlen(old_text(change).chars));
    for (const struct change *change = changes->list; change < end; change++)
        if (strcmp(change->old.chars, change->new.chars) != 0)
            text_write(out, TEXT_OPTIONS, "%-*s  ->  %s", width, old_text(change).chars,
                       *change->new.chars ? change->new.chars : "(remove it)");
}

void text_cautions(struct text_writer *out, const struct changes *changes)
{
    for (size_t i = 0; i < changes->caution_count; i++)
        text_write(out, TEXT_PARAGRAPH, "%s", changes->cautions[i].chars);
}

void text_advice(struct text_writer *out, const struct summary *summary,
                 const struct advice *advice, bool has_history)
{
    bool points_to_array = advice->defers_to_array && has_history;

    if (advice->note_count > 0 || points_to_array)
        text_gap(out);
    for (size_t i = 0; i < advice->note_count; i++)
        text_write(out, TEXT_NOTE, "%s", advice->notes[i].text);
    if (advice->script_line_count > 0)
        text_write(out, TEXT_PARAGRAPH,
                   "To fit its threads to its CPUs, put this before the program:");
    for (size_t i = 0; i < advice->script_line_count; i++)
        text_write(out, TEXT_OPTIONS, "%s", advice->script_lines[i].chars);
    if (advice->changes.count > 0)
        text_write(
            out, TEXT_PARAGRAPH, "%s, change these %s:",
            advice->has_suspect ? "If it ran as you meant it to" : "For the same program and input",
            summary->is_batch && advice->changes.are_in_script ? "#SBATCH lines" : "options");
    text_changes(out, &advice->changes);
    text_cautions(out, &advice->changes);
    if (points_to_array)
        text_write(out, TEXT_LINE, "For one request that fits all of the array's tasks: %s %.0f",
                   format_query_command(summary).chars, summary->array_job_id);
}
