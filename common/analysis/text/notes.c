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
        width = MAX(width, change_is_real(change) ? (int)strlen(old_text(change).chars) : 0);
    for (const struct change *change = changes->list; change < end; change++)
        if (change_is_real(change))
            text_write(out, TEXT_OPTIONS, "%-*s  ->  %s", width, old_text(change).chars,
                       *change->new.chars ? change->new.chars : "(remove it)");
}

void text_cautions(struct text_writer *out, const struct changes *changes)
{
    for (size_t i = 0; i < changes->caution_count; i++)
        text_write(out, TEXT_PARAGRAPH, "%s", changes->cautions[i].chars);
}

// Two digits, and no exponent.
static struct text format_hours(double hours, const char *unit)
{
    int decimals = (int)fmin(fmax(1 - floor(log10(hours)), 0), 6);

    return format_text("%.*f %s-hours", decimals, hours, unit);
}

void text_saving(struct text_writer *out, const struct changes *changes, double seconds)
{
    const struct freed *freed = &changes->freed;
    const double amounts[] = {freed->gpus, freed->cpus, freed->bytes / (KIB * MIB)};
    static const char *const units[] = {"GPU", "core", "GiB"};
    struct text parts[LENGTH(amounts)] = {{""}};
    size_t count = 0;

    for (size_t i = 0; i < LENGTH(amounts); i++)
        if (amounts[i] * seconds > 0)
            parts[count++] = format_hours(amounts[i] * seconds / 3600, units[i]);
    if (count > 0)
        text_write(out, TEXT_PARAGRAPH, "That saves %s%s%s%s%s on each run.", parts[0].chars,
                   count == 3   ? ", "
                   : count == 2 ? " and "
                                : "",
                   parts[1].chars, count == 3 ? " and " : "", parts[2].chars);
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
    text_saving(out, &advice->changes, summary->elapsed_seconds);
    text_cautions(out, &advice->changes);
    if (points_to_array)
        text_write(out, TEXT_LINE, "For one request that fits all of the array's tasks: %s %.0f",
                   format_query_command(summary).chars, summary->array_job_id);
}
