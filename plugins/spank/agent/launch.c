// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/agent/launch.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "plugins/spank/agent/report.h"
#include "plugins/spank/agent/summary_place.h"

// Slurm gives a job without a time limit an end time a year ahead.
#define UNLIMITED_SECONDS (INT64_C(365) * 24 * 3600)

enum name { STDOUT_NAME, STDERR_NAME, FOLDER_NAME, NAME_COUNT };

struct message {
    struct launch launch;
    char *names[NAME_COUNT];
    char bytes[KIB + (size_t)NAME_COUNT * PATH_MAX];
};

// It comes from a process of the user's.
static bool receive(int socket, int flags, struct message *message, struct attached *files)
{
    struct iovec body = {message->bytes, sizeof message->bytes - NAME_COUNT};
    uint32_t head;

    memset(message, 0, sizeof *message);
    ssize_t size = local_receive(socket, &body, 1, flags, files);
    memcpy(&head, message->bytes, sizeof head);
    if (size <= 0 || head > (size_t)size)
        return false;
    memcpy(&message->launch, message->bytes, MIN(head, sizeof message->launch));
    for (enum name name = 0; name < NAME_COUNT; name++) {
        message->names[name] = message->bytes + head;
        head += (uint32_t)strlen(message->names[name]) + 1;
    }
    return true;
}

// Its place among the attached files, or -1.
static int choose_file(const struct message *message, enum summary_place place)
{
    const struct launch *launch = &message->launch;
    int stream = summary_stream_for(place, message->names[STDOUT_NAME], message->names[STDERR_NAME],
                                    launch->are_one_file);

    return stream == STDOUT_FILENO && launch->has_stdout   ? 0
           : stream == STDERR_FILENO && launch->has_stderr ? launch->has_stdout
                                                           : -1;
}

static void add_to_record(const struct message *message, const struct step_info *step,
                          Record *record)
{
    const struct launch *launch = &message->launch;

    record->stdout_path = message->names[STDOUT_NAME];
    record->work_dir = message->names[FOLDER_NAME];
    if (launch->start_time > 0 && launch->end_time > launch->start_time) {
        int64_t limit = launch->end_time - launch->start_time;
        SET_FIELD(record, start_time, launch->start_time);
        SET_FIELD(record, time_limit_seconds, limit >= UNLIMITED_SECONDS ? 0 : limit);
    }
    // A count that was there before Slurm set any may be that of the job which submitted this one.
    if (launch->restart_count < 0 || launch->restart_count != step->inherited_restart_count)
        SET_FIELD(record, restart_count, (uint32_t)MAX(launch->restart_count, 0));
}

bool launch_note(int socket, const struct step_info *step, enum summary_place place,
                 const struct ledger_file *file)
{
    struct ledger *ledger = file->ledger;
    struct arena arena = {0};
    struct message message;

    if (!receive(socket, MSG_PEEK, &message, NULL) || !ledger_take(file))
        return false;
    Record *record =
        arena_unpack(&arena, &record__descriptor, ledger->environment_record, ledger->record_size);
    if (record) {
        add_to_record(&message, step, record);
        ledger_set_record(ledger, record);
    }
    ledger_file_unlock(file);
    arena_free(&arena);
    // Or the job's files would stay open for nothing.
    if (choose_file(&message, place) < 0)
        receive(socket, 0, &message, NULL);
    return true;
}

// The job may have made a result of its output, by renaming it.
static bool is_now_data(int fd)
{
    char link[32], name[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, name, sizeof name - 1) > 0 &&
           summary_stream_for(SUMMARY_AUTO, name, name, true) < 0;
}

int launch_take_output(int socket, enum summary_place place)
{
    struct attached files = {.count = 0};
    struct message message;
    int chosen = receive(socket, 0, &message, &files) ? choose_file(&message, place) : -1,
        output = -1;

    if (chosen >= 0 && (size_t)chosen < files.count &&
        !(place == SUMMARY_AUTO && is_now_data(files.fds[chosen]))) {
        output = files.fds[chosen];
        files.fds[chosen] = files.fds[--files.count];
    }
    attached_close(&files);
    return output;
}
