// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source/queue.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/analysis/summary/format.h"
#include "common/config/site.h"
#include "common/util/clock.h"
#include "common/util/parse.h"
#include "query/base/die.h"
#include "query/source/result.h"

enum { RAW_ID, ARRAY_ID, TASK, UID, GID, STATE, CPUS, NODES, ELAPSED, FIELD_COUNT };

// The user's defaults for squeue would hide the job, or change the format.
#define SQUEUE                                                                                     \
    "unset SQUEUE_ACCOUNT SQUEUE_ARRAY SQUEUE_FORMAT SQUEUE_FORMAT2 SQUEUE_LICENSES SQUEUE_NAMES " \
    "SQUEUE_PARTITION SQUEUE_QOS SQUEUE_USERS SLURM_CLUSTERS; timeout 5 '" SLURM_PREFIX            \
    "/bin/squeue' --noheader --all --local --states=all --format='%A %F %K %U %G %T %C %D %M'"

static double number_in(const char *text)
{
    uint32_t number;
    return parse_uint32(text, &number) == 0 ? (double)number : NAN;
}

static struct summary *summary_of(struct arena *arena, const Record *record, char *const *fields)
{
    Record **records = must(arena_array(arena, 1, sizeof(void *)));
    char *cluster = must(arena_array(arena, CLUSTER_NAME_BYTES, 1));
    Run run = RUN__INIT;
    int64_t elapsed;

    *(records[0] = must(arena_array(arena, 1, sizeof *record))) = *record;
    run.records = records;
    run.n_records = 1;
    struct summary *summary = must(summarize(arena, &run, wall_ms()));
    site_cluster(slurm_conf_path(), cluster);
    summary->cluster = *cluster ? cluster : NULL;
    summary->user = known_user_name(record->uid);
    summary->gid = number_in(fields[GID]);
    summary->state = must(arena_strdup(arena, fields[STATE]));
    summary->cpus = number_in(fields[CPUS]);
    summary->nodes_held = number_in(fields[NODES]);
    summary->elapsed_seconds =
        parse_slurm_time(fields[ELAPSED], &elapsed) == 0 ? (double)elapsed : NAN;
    summary->has_record = false;
    if (strcmp(fields[TASK], "N/A") != 0) {
        summary->array_job_id = number_in(fields[ARRAY_ID]);
        summary->array_task_id = number_in(fields[TASK]);
    }
    return summary;
}

static struct summary *read_line(struct arena *arena, const JobId *id, char *line)
{
    char *fields[FIELD_COUNT];
    Record record = RECORD__INIT;

    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (!(fields[i] = strsep(&line, " \n")))
            return NULL;
    if (parse_uint32(fields[RAW_ID], &record.job_id) < 0 ||
        parse_uint32(fields[UID], &record.uid) < 0 || (getuid() != 0 && getuid() != record.uid))
        return NULL;
    bool is_meant = id->has_first_task ? number_in(fields[TASK]) == id->first_task
                                       : id->has_het_job_offset || record.job_id == id->id;
    return is_meant ? summary_of(arena, &record, fields) : NULL;
}

struct summary *queue_find(struct arena *arena, const JobId *id)
{
    struct text part = id->has_first_task       ? format_text("_%u --array", id->first_task)
                       : id->has_het_job_offset ? format_text("+%u", id->het_job_offset)
                                                : format_text("%s", "");
    const char *command =
        must(arena_printf(arena, "%s --jobs=%u%s 2>/dev/null", SQUEUE, id->id, part.chars));
    // NOLINTNEXTLINE(cert-env33-c): only numbers are added to a constant
    FILE *squeue = popen(command, "re");
    struct summary *summary = NULL;
    char line[1024];

    if (!squeue)
        return NULL;
    while (!summary && fgets(line, sizeof line, squeue))
        summary = read_line(arena, id, line);
    pclose(squeue);
    return summary;
}
