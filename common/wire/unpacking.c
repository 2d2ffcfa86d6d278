// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/unpacking.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/launcher.h"
#include "common/wire/channel.h"

#define PROGRAM LIBEXECDIR "/jobeff-unpacker"
#define ANSWER_MS (10 * SECOND_MS)

// One that was killed from outside says nothing of the snapshot, so another is tried.
#define TRIES 2

static struct channel channel = {.fd = -1};
static pid_t unpacker;

static void stop(void)
{
    if (channel.fd >= 0)
        close(channel.fd);
    if (unpacker > 0 && kill(unpacker, SIGKILL) == 0)
        waitpid(unpacker, NULL, 0);
    channel.fd = unpacker = -1;
}

static Unpacked *receive(struct arena *arena)
{
    struct buffer packet = {0};
    Unpacked *answer = channel_receive(&channel, SNAPSHOT_MAX_BYTES, &packet) < 0
                           ? NULL
                           : arena_unpack(arena, &unpacked__descriptor, packet.bytes, packet.size);

    buffer_free(&packet);
    return answer;
}

int unpacker_check(struct failure *failure)
{
    struct arena arena = {0};
    int ends[2];

    channel.deadline = monotonic_ms() + ANSWER_MS;
    if (channel.fd >= 0)
        return 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return FAIL(failure, "cannot start " PROGRAM ": %m");
    channel.fd = ends[0];
    unpacker = spawn((char *const[]){(char[]){PROGRAM}, NULL}, &ends[1], 1);
    close(ends[1]);

    const Unpacked *greeting = unpacker > 0 ? receive(&arena) : NULL;
    int status = !greeting         ? FAIL(failure, "cannot start " PROGRAM ": %m")
                 : greeting->error ? FAIL(failure, "%s", greeting->error)
                                   : 0;
    if (status < 0)
        stop();
    arena_free(&arena);
    return status;
}

static int ask(struct arena *arena, const struct buffer *packet, Record **record,
               struct failure *failure)
{
    for (int tries = 0; tries < TRIES; tries++) {
        if (unpacker_check(failure) < 0)
            return -1;
        const Unpacked *answer = channel_send(&channel, packet) < 0 ? NULL : receive(arena);
        if (answer) {
            *record = answer->record;
            failure_describe(failure, "%s", answer->error ? answer->error : "");
            return 0;
        }
        bool has_died = errno == ECONNRESET || errno == EPIPE;
        failure_describe(failure, has_died ? "jobeff-unpacker dies of it" : "jobeff-unpacker: %m");
        stop();
        if (!has_died)
            return 1;
    }
    return 0;
}

int snapshot_unpack(struct arena *arena, const Snapshot *snapshot, Record **record,
                    struct failure *failure)
{
    struct buffer packet = {0};

    *record = NULL;
    int status = buffer_append_message(&packet, &snapshot->base) < 0
                     ? FAIL(failure, "out of memory")
                     : ask(arena, &packet, record, failure);
    buffer_free(&packet);
    return status;
}
