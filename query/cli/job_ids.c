// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/cli/job_ids.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/metrics/step_ids.h"
#include "common/util/parse.h"
#include "query/base/die.h"

#define DIGITS "0123456789"

// Up to this many tasks of a range with a stride are named one by one, which the first release's
// collector understands too.
#define STRIDES_MAX 10000

static bool is_step(const char *text)
{
    uint32_t number;
    return is_one_of(text, "batch extern interactive") || parse_uint32(text, &number) == 0;
}

// "1-3,7-19:4%2]", as squeue shows an array.
static bool read_task_ranges(const char *text, struct wanted_job job, struct buffer *jobs)
{
    job.id.has_first_task = job.id.has_last_task = true;
    do {
        if (scan_uint32(&text, &job.id.first_task) < 0)
            return false;
        job.id.last_task = job.id.first_task;
        if (*text == '-' && (text++, scan_uint32(&text, &job.id.last_task) < 0))
            return false;
        uint32_t stride = 1, last = job.id.last_task;
        if (*text == ':' && (text++, scan_uint32(&text, &stride) < 0 || stride == 0))
            return false;
        if (stride > 1 && (last - job.id.first_task) / stride > STRIDES_MAX) {
            struct wanted_job whole = job;
            SET_FIELD(&whole.id, task_stride, stride);
            MUST_APPEND(jobs, whole);
            continue;
        }
        for (uint64_t task = job.id.first_task; stride > 1 && task <= last; task += stride) {
            job.id.first_task = job.id.last_task = (uint32_t)task;
            MUST_APPEND(jobs, job);
        }
        if (stride == 1)
            MUST_APPEND(jobs, job);
    } while (*text++ == ',');
    text--;
    if (*text == '%')
        text += 1 + strspn(text + 1, DIGITS);
    return strcmp(text, "]") == 0;
}

static bool read_id(const char *text, struct wanted_job job, struct buffer *jobs)
{
    if (scan_uint32(&text, &job.id.id) < 0)
        return false;
    if (strncmp(text, "_[", 2) == 0)
        return read_task_ranges(text + 2, job, jobs);

    char mark = *text;
    uint32_t part = 0;
    if (strncmp(text, "_*", 2) == 0) {
        text += 2;
    } else if ((mark == '_' || mark == '+') && (text++, scan_uint32(&text, &part) < 0)) {
        return false;
    } else if (mark == '_' && part != NO_ARRAY_TASK) {
        SET_FIELD(&job.id, first_task, part);
        SET_FIELD(&job.id, last_task, part);
    } else if (mark == '+') {
        SET_FIELD(&job.id, het_job_offset, part);
    }
    if (*text == '.' && is_step(text + 1))
        job.step = text + 1;
    else if (*text)
        return false;
    MUST_APPEND(jobs, job);
    return true;
}

static const char *start_of_number(const char *name, const char *end)
{
    while (end > name && isdigit((unsigned char)end[-1]))
        end--;
    return end;
}

// The id at the end of slurm-123_4.out or align.o123. NULL if there is none.
static const char *id_in_file_name(struct arena *arena, const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *end = strrchr(name, '.');

    if (end && end[1] && strchr("oe", end[1]) && is_step(end + 2))
        return end + 2;
    if (!end || !is_one_of(end, ".out .err .log"))
        return NULL;
    const char *start = start_of_number(name, end);
    const char *array = start > name && start[-1] == '_' ? start_of_number(name, start - 1) : NULL;
    // In sample_1_7012.out, the 1 is more likely the job's name than an array's id.
    if (array && array < start - 1 && (array == name || !isalnum((unsigned char)array[-1])) &&
        (array == name || array[-1] == '-' ||
         strtoul(array, NULL, 10) >= strtoul(start, NULL, 10) ||
         strtoul(start, NULL, 10) == NO_ARRAY_TASK))
        start = array;
    return start == name || !isalnum((unsigned char)start[-1])
               ? must(arena_printf(arena, "%.*s", (int)(end - start), start))
               : NULL;
}

const char *job_ids_parse(struct arena *arena, const char *word, struct buffer *jobs)
{
    static const char separators[] = ", \t\r\n";
    size_t had = jobs->size;

    for (const char *rest = word; *(rest += strspn(rest, separators));) {
        size_t length = strcspn(rest, separators), bracket = strcspn(rest, "[");
        if (bracket < length)
            length = bracket + strcspn(rest + bracket, "]") + (strchr(rest + bracket, ']') != NULL);

        struct wanted_job job = {must(arena_printf(arena, "%.*s", (int)length, rest)), JOB_ID__INIT,
                                 NULL};
        // sbatch --parsable adds the cluster.
        char *cluster = must(arena_strdup(arena, job.as_typed));
        const char *in_name = id_in_file_name(arena, job.as_typed), *id = strsep(&cluster, ";");
        job.id.cluster = !in_name && cluster && *cluster ? cluster : NULL;
        if (!read_id(in_name ? in_name : id, job, jobs))
            return job.as_typed;
        rest += length;
    }
    return jobs->size > had ? NULL : word;
}

static bool is_repeat(const struct wanted_job *job, const struct wanted_job *earlier)
{
    const JobId *a = &job->id, *b = &earlier->id;
    bool is_within = !b->has_first_task || (a->has_first_task && a->first_task >= b->first_task &&
                                            a->last_task <= b->last_task);

    return a->id == b->id &&
           strcmp(a->cluster ? a->cluster : "", b->cluster ? b->cluster : "") == 0 && is_within &&
           !b->has_task_stride &&
           (a->first_task != a->last_task || a->has_first_task == b->has_first_task) &&
           a->has_het_job_offset == b->has_het_job_offset &&
           a->het_job_offset == b->het_job_offset && !job->step;
}

size_t job_ids_drop_repeats(struct wanted_job *jobs, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        size_t earlier = 0;
        while (earlier < kept && !is_repeat(&jobs[i], &jobs[earlier]))
            earlier++;
        if (earlier == kept)
            jobs[kept++] = jobs[i];
    }
    return kept;
}
