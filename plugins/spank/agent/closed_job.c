// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/closed_job.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "plugins/spank/agent/sampling_policy.h"
#include "plugins/spank/agent/sender.h"
#include "plugins/spank/agent/step_info.h"

// One of each layout, and the closing.
#define REPORTS_MAX 8

static bool read_note(int folder_fd, struct epilog_note *note)
{
    int fd = openat(folder_fd, EPILOG_FILE, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, note, sizeof *note) > 0;

    if (fd >= 0)
        close(fd);
    return is_read;
}

static Report *make_closing(struct arena *arena, const struct epilog_note *note,
                            const char *not_sampled)
{
    const struct gpu_grant gpus = gpu_grant_parse(note->gpus);
    Report *closing = arena_message(arena, &report__descriptor);

    if (!closing || !(closing->node = arena_strdup(arena, note->node)) ||
        !(closing->gpus_held = arena_array(arena, 1, sizeof gpus.indexes)))
        return NULL;
    closing->id = note->id;
    closing->job_id = note->job_id;
    closing->uid = note->uid;
    closing->start_ms = boot_time_ms() + note->monotonic_ms;
    closing->not_sampled = (char *)not_sampled;
    closing->n_gpus_held = gpus.count;
    memcpy(closing->gpus_held, gpus.indexes, sizeof gpus.indexes);
    SET_FIELD(closing, closing, true);
    SET_FIELD(closing, watching_ms, ledger_dir_watching_ms(RUN_DIR, note->monotonic_ms));
    return closing;
}

static Report *read_ledger(struct arena *arena, const struct job_files *job, int folder_fd,
                           const char *name)
{
    struct ledger_file file = {.fd = openat(folder_fd, name, O_RDWR | O_CLOEXEC)};
    Report *report =
        file.fd >= 0 && ledger_file_map(&file) == 0 ? sender_report(arena, job, &file) : NULL;

    ledger_file_close(&file);
    return report;
}

Request *closed_job_read(struct arena *arena, const struct settings *settings, const char *folder)
{
    struct epilog_note note = {0};
    Report *reports[REPORTS_MAX];
    size_t count = 0;
    DIR *listing = opendir(folder);

    if (!listing)
        return NULL;
    bool has_note = read_note(dirfd(listing), &note);
    const struct job_files job = {folder, note.node, note.job_id};
    const char *refusal =
        has_note ? sampling_policy_refusal(settings, &job, *note.partition ? note.partition : NULL)
                 : NULL;
    const char *not_sampled = refusal ? refusal : missed_steps(&job);

    for (const struct dirent *entry;
         !refusal && count < REPORTS_MAX - 1 && (entry = readdir(listing));) {
        if (!strstr(entry->d_name, LEDGER_ENDING))
            continue;
        if ((reports[count] = read_ledger(arena, &job, dirfd(listing), entry->d_name)))
            count++;
        else if (!not_sampled)
            not_sampled = "CPU and memory, as this release of jobeff cannot read the node's ledger";
    }
    closedir(listing);
    if (has_note && !(reports[count++] = make_closing(arena, &note, not_sampled)))
        return NULL;
    return request_of_reports(arena, reports, count);
}

void closed_job_remove(const char *folder)
{
    DIR *listing = opendir(folder);

    // Without the note first, what a crash left of the folder could pass for all of the job.
    if (listing)
        unlinkat(dirfd(listing), EPILOG_FILE, 0);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    if (listing)
        closedir(listing);
    rmdir(folder);
}
