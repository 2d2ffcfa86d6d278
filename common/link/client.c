// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/link/client.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/random.h"

#define REPLY_MAX_BYTES (1024 * MIB)

static int connect_to(const struct addrinfo *address, int64_t deadline)
{
    struct channel channel = {.deadline = deadline};
    int problem = 0;
    socklen_t size = sizeof problem;

    channel.fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (channel.fd < 0)
        return -1;
    if (connect(channel.fd, address->ai_addr, address->ai_addrlen) < 0 &&
        (errno != EINPROGRESS || channel_wait(&channel, POLLOUT) < 0 ||
         getsockopt(channel.fd, SOL_SOCKET, SO_ERROR, &problem, &size) < 0))
        problem = errno;
    if (problem == 0)
        return channel.fd;
    close(channel.fd);
    errno = problem;
    return -1;
}

static int open_connection(const struct client *client, struct failure *failure)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses;
    char port[sizeof "65535"];
    int fd = -1;

    snprintf(port, sizeof port, "%u", client->collector->port);
    int status = getaddrinfo(client->collector->host, port, &hints, &addresses);
    if (status != 0)
        return FAIL(failure, "%s", gai_strerror(status));
    for (const struct addrinfo *address = addresses; address && fd < 0;
         address = address->ai_next) {
        // An address that swallows packets must leave time for the next.
        int64_t spare = address->ai_next ? ms_until(client->deadline) / 2 : 0;
        if ((fd = connect_to(address, client->deadline - spare)) < 0)
            failure_describe(failure, "%m");
    }
    freeaddrinfo(addresses);
    return fd;
}

// Returns 1 for the last frame.
static int receive_part(const struct client *client, const struct channel *channel,
                        uint64_t exchange, uint32_t index, struct buffer *reply,
                        struct failure *failure)
{
    struct arena scratch = {0};
    uid_t sender = 0;
    const Frame *frame = frame_receive(channel, &scratch, &sender, failure);
    int status;

    if (!frame)
        status = -1;
    else if (sender != client->site->slurm_uid && sender != 0)
        status = FAIL(failure, "the answer came from uid %u, not from SlurmUser (uid %u)", sender,
                      client->site->slurm_uid);
    else if (frame->exchange == 0)
        status = FAIL(failure, "refused: %.*s", (int)frame->body.len, frame->body.data);
    else if (frame->exchange != exchange || frame->index != index)
        status = FAIL(failure, "the answer belongs to another question");
    else if (reply->size > REPLY_MAX_BYTES ||
             buffer_append(reply, frame->body.data, frame->body.len) < 0)
        status = FAIL(failure, "the answer is too long");
    else
        status = frame->last;
    arena_free(&scratch);
    return status;
}

static Reply *converse(const struct client *client, int fd, struct arena *arena,
                       const struct buffer *request, struct failure *failure)
{
    const struct channel channel = {fd, client->site->munge_socket, client->deadline};
    struct buffer bytes = {0};
    Frame frame = FRAME__INIT;
    Reply *reply = NULL;

    frame.exchange = random_id();
    frame.last = true;
    frame.sent_ms = wall_ms();
    frame.body = (ProtobufCBinaryData){request->size, request->bytes};
    int status = frame_send(&channel, client->site->slurm_uid, &frame, failure);
    for (uint32_t index = 0; status == 0; index++)
        status = receive_part(client, &channel, frame.exchange, index, &bytes, failure);

    if (status > 0 && !(reply = arena_unpack(arena, &reply__descriptor, bytes.bytes, bytes.size)))
        failure_describe(failure, "the answer cannot be decoded");
    buffer_free(&bytes);
    if (reply && reply->error) {
        failure_describe(failure, "%s", reply->error);
        return NULL;
    }
    return reply;
}

Reply *client_ask(const struct client *client, struct arena *arena, const struct buffer *request,
                  struct failure *failure)
{
    int fd = open_connection(client, failure);
    Reply *reply = fd < 0 ? NULL : converse(client, fd, arena, request, failure);

    if (fd >= 0)
        close(fd);
    if (!reply)
        failure_describe(failure, "collector %s:%u: %s", client->collector->host,
                         client->collector->port, failure->text);
    return reply;
}
