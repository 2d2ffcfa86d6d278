// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/notes.h"

#include <string.h>

void text_changes(struct text_writer *out, const struct changes *changes)
{
    static const char absent[] = "(not set)";
    int width = 0;

    for (const struct change *change = changes->list; change < changes->list + changes->count;
         change++)
        width = MAX(width, (int)strlen(*change->old.chars ? change->old.chars : absent));
    for (const struct change *change = changes->list; change < changes->list + changes->count;
         change++)
        if (strcmp(change->old.chars, change->new.chars) != 0)
            text_write(out, TEXT_OPTIONS, "%-*s  ->  %s", width,
                       *change->old.chars ? change->old.chars : absent,
                       *change->new.chars ? change->new.chars : "(remove it)");
}

void text_advice(struct text_writer *out, const struct summary *summary,
                 const struct advice *advice, bool has_history)
{
    bool points_to_array = advice->defers_to_array && has_history;

    if (advice->note_count > 0 || points_to_array)
        text_gap(out);
    for (size_t i = 0; i < advice->note_count; i++)
        text_write(out, TEXT_NOTE, "%s", advice->notes[i].text);
    if (advice->changes.count > 0)
        text_write(out, TEXT_PARAGRAPH, "%s, change these %s:",
                   advice->has_suspect ? "If it ran as you meant it to"
                                       : "For the same program and input",
                   summary->is_batch ? "#SBATCH lines" : "options");
    text_changes(out, &advice->changes);
    if (advice->changes.may_be_exclusive)
        text_write(out, TEXT_LINE, "If the script has --exclusive, remove that too.");
    if (advice->changes.may_lack_gpu_type)
        text_write(out, TEXT_LINE, "If its --gres names a type of GPU, keep that.");
    if (points_to_array)
        text_write(out, TEXT_LINE,
                   "For one request that fits all of the array's tasks: jobeff-query %.0f",
                   summary->array_job_id);
}
