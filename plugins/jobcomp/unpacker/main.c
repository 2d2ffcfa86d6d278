// SPDX-License-Identifier: GPL-2.0-or-later
// Takes Snapshots on standard input, which is a socket, and answers each there.
#include <err.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/wire/channel.h"
#include "common/wire/unpacking.h"
#include "plugins/jobcomp/unpacker/unpacker.h"

static const struct channel caller = {STDIN_FILENO, INT64_MAX};

static int answer(Record *record, char *error)
{
    Unpacked unpacked = UNPACKED__INIT;
    struct buffer packet = {0};

    unpacked.record = record;
    unpacked.error = error;
    int status =
        buffer_append_message(&packet, &unpacked.base) < 0 ? -1 : channel_send(&caller, &packet);
    buffer_free(&packet);
    return status;
}

static int serve(const struct buffer *packet)
{
    struct arena arena = {0};
    struct failure failure = {"it cannot be decoded"};
    const Snapshot *snapshot =
        arena_unpack(&arena, &snapshot__descriptor, packet->bytes, packet->size);
    job_info_msg_t *message = snapshot ? library_unpack(snapshot, &failure) : NULL;
    Record *record = message ? record_of(&arena, message->job_array, snapshot, &failure) : NULL;
    int status = answer(record, record ? NULL : failure.text);

    if (message)
        library_free(message);
    arena_free(&arena);
    return status;
}

int main(void)
{
    struct buffer packet = {0};
    struct failure failure;
    struct stat input;

    if (fstat(caller.fd, &input) < 0 || !S_ISSOCK(input.st_mode))
        errx(2, "jobeff-collector starts this");
    if (library_load(&failure) < 0) {
        answer(NULL, failure.text);
        return 1;
    }
    for (int status = answer(NULL, NULL);
         status == 0 && channel_receive(&caller, SNAPSHOT_MAX_BYTES, &packet) == 0;)
        status = serve(&packet);
    buffer_free(&packet);
    return 0;
}
