// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/client.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/util/clock.h"
#include "common/util/random.h"

#define REPLY_MAX_BYTES (1024 * MIB)

static int connect_to(const struct sockaddr *address, socklen_t address_size, int64_t deadline)
{
    struct channel channel = {.deadline = deadline};
    int problem = 0;
    socklen_t size = sizeof problem;

    channel.fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (channel.fd < 0)
        return -1;
    if (connect(channel.fd, address, address_size) < 0 &&
        (errno != EINPROGRESS || channel_wait(&channel, POLLOUT) < 0 ||
         getsockopt(channel.fd, SOL_SOCKET, SO_ERROR, &problem, &size) < 0))
        problem = errno;
    if (problem == 0)
        return channel.fd;
    close(channel.fd);
    errno = problem;
    return -1;
}

static int look_up_and_connect(const struct client *client, struct failure *failure)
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
        if ((fd = connect_to(address->ai_addr, address->ai_addrlen, client->deadline - spare)) <
            0) {
            failure_describe(failure, "%m");
        } else if (client->route) {
            *client->route = (struct route){*client->collector, .size = address->ai_addrlen};
            memcpy(&client->route->address, address->ai_addr, address->ai_addrlen);
        }
    }
    freeaddrinfo(addresses);
    return fd;
}

static int open_connection(const struct client *client, struct failure *failure)
{
    const struct route *route = client->route;
    bool is_known = route && route->size > 0 && route->collector.port == client->collector->port &&
                    strcmp(route->collector.host, client->collector->host) == 0;
    int fd = is_known ? connect_to((const struct sockaddr *)&route->address, route->size,
                                   client->deadline - ms_until(client->deadline) / 2)
                      : -1;

    return fd >= 0 ? fd : look_up_and_connect(client, failure);
}

struct exchange {
    const struct client *client;
    struct link link;
    uint64_t id;
    uint32_t index;
    struct buffer part;
    part_sink_fn *sink;
    void *context;
};

static int check_frame(const struct exchange *exchange, const Frame *frame, uid_t sender,
                       struct failure *failure)
{
    uid_t slurm_uid = exchange->client->site->slurm_uid;

    if (sender != slurm_uid && sender != 0)
        return FAIL(failure, "the answer came from uid %u, not from SlurmUser (uid %u)", sender,
                    slurm_uid);
    if (frame->exchange == 0)
        return FAIL(failure, "refused: %.*s", (int)frame->body.len, frame->body.data);
    if (frame->exchange != exchange->id || frame->index != exchange->index)
        return FAIL(failure, "the answer belongs to another question");
    return 0;
}

static int append_within_limit(struct buffer *buffer, const void *bytes, size_t size,
                               struct failure *failure)
{
    return buffer->size > REPLY_MAX_BYTES || buffer_append(buffer, bytes, size) < 0
               ? FAIL(failure, "the answer is too long")
               : 0;
}

// Returns 1 for the last frame.
static int receive_frame(struct exchange *exchange, struct failure *failure)
{
    struct arena scratch = {0};
    uid_t sender = 0;
    const Frame *frame = frame_receive(&exchange->link, &scratch, &sender, failure);
    int status = frame ? check_frame(exchange, frame, sender, failure) : -1;

    if (status == 0)
        status = append_within_limit(&exchange->part, frame->body.data, frame->body.len, failure);
    if (status == 0 && !frame->is_partial) {
        status = exchange->sink(exchange->context, &exchange->part, failure);
        exchange->part.size = 0;
    }
    if (status == 0)
        status = frame->last;
    arena_free(&scratch);
    return status;
}

static int blame_collector(const struct client *client, struct failure *failure)
{
    return FAIL(failure, "collector %s:%u: %s", client->collector->host, client->collector->port,
                failure->text);
}

int client_stream(const struct client *client, const struct buffer *request, int64_t patience_ms,
                  part_sink_fn *sink, void *context, struct failure *failure)
{
    struct exchange exchange = {
        client,
        {{open_connection(client, failure), client->deadline}, .site = client->site},
        random_id(),
        .sink = sink,
        .context = context};
    Frame frame = FRAME__INIT;

    if (!*client->collector->host)
        return FAIL(failure,
                    "no collector is set: an admin must add 'collector: HOST' to " SETTINGS_FILE);
    if (exchange.link.channel.fd < 0)
        return blame_collector(client, failure);
    frame.exchange = exchange.id;
    frame.last = true;
    if (client->clock_error_ms != 0)
        SET_FIELD(&frame, clock_error_ms, client->clock_error_ms);
    frame.sent_ms = wall_ms();
    frame.body = (ProtobufCBinaryData){request->size, request->bytes};
    frame.cluster = *client->site->cluster ? (char *)client->site->cluster : NULL;
    int status = link_open(&exchange.link, failure);
    if (status == 0)
        status = frame_send(&exchange.link, client->site->slurm_uid, &frame, failure);
    for (; status == 0; exchange.index++) {
        status = receive_frame(&exchange, failure);
        if (patience_ms > 0)
            exchange.link.channel.deadline = monotonic_ms() + patience_ms;
    }
    buffer_free(&exchange.part);
    close(exchange.link.channel.fd);
    return status < 0 ? blame_collector(client, failure) : 0;
}

static int join_part(void *whole, const struct buffer *part, struct failure *failure)
{
    return append_within_limit(whole, part->bytes, part->size, failure);
}

static Reply *ask_once(const struct client *client, struct arena *arena,
                       const struct buffer *request, struct failure *failure)
{
    struct buffer whole = {0};
    int status = client_stream(client, request, 0, join_part, &whole, failure);
    Reply *reply =
        status < 0 ? NULL : arena_unpack(arena, &reply__descriptor, whole.bytes, whole.size);

    buffer_free(&whole);
    if (status == 0 && (!reply || reply->error)) {
        failure_describe(failure, "%s", reply ? reply->error : "the answer cannot be decoded");
        blame_collector(client, failure);
    }
    return reply;
}

Reply *client_ask(const struct client *client, struct arena *arena, const struct buffer *request,
                  struct failure *failure)
{
    Reply *reply = ask_once(client, arena, request, failure);

    if (reply && reply->has_clock_error_ms) {
        struct client again = *client;
        again.clock_error_ms = reply->clock_error_ms;
        reply = ask_once(&again, arena, request, failure);
    }
    return reply && !reply->error ? reply : NULL;
}

int client_deliver(void *client, const struct buffer *requests, struct failure *failure)
{
    struct arena scratch = {0};
    int status = client_ask(client, &scratch, requests, failure) ? 0 : -1;

    arena_free(&scratch);
    return status;
}
