// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/frame.h"

#include <arpa/inet.h>
#include <errno.h>
#include <munge.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/util/buffer.h"
#include "common/util/clock.h"

int channel_wait(const struct channel *channel, short events)
{
    struct pollfd watched = {.fd = channel->fd, .events = events};
    int ready;

    do
        ready = poll(&watched, 1, ms_until(channel->deadline));
    while (ready < 0 && errno == EINTR);
    if (ready == 0)
        errno = ETIMEDOUT;
    return ready > 0 ? 0 : -1;
}

static int transfer(const struct channel *channel, short direction, uint8_t *bytes, size_t size)
{
    while (size > 0) {
        ssize_t moved = direction == POLLOUT ? send(channel->fd, bytes, size, MSG_NOSIGNAL)
                                             : recv(channel->fd, bytes, size, 0);
        if (moved == 0) {
            errno = ECONNRESET;
            return -1;
        }
        if (moved > 0) {
            bytes += moved;
            size -= (size_t)moved;
        } else if ((errno != EAGAIN && errno != EINTR) || channel_wait(channel, direction) < 0) {
            return -1;
        }
    }
    return 0;
}

static munge_ctx_t munge_context(const struct channel *channel)
{
    munge_ctx_t context = munge_ctx_create();
    if (context && *channel->munge_socket)
        munge_ctx_set(context, MUNGE_OPT_SOCKET, channel->munge_socket);
    return context;
}

static void describe_munge(struct failure *failure, munge_ctx_t context, munge_err_t status)
{
    const char *detail = context ? munge_ctx_strerror(context) : NULL;
    failure_describe(failure, "MUNGE: %s", detail ? detail : munge_strerror(status));
}

static char *encode(const struct channel *channel, uid_t reader, const Frame *frame,
                    struct failure *failure)
{
    munge_ctx_t context = munge_context(channel);
    munge_err_t status = EMUNGE_NO_MEMORY;
    struct buffer payload = {0};
    char *credential = NULL;

    if (context && buffer_append_message(&payload, &frame->base) == 0)
        status = munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, reader);
    if (status == EMUNGE_SUCCESS)
        status = munge_encode(&credential, context, payload.bytes, (int)payload.size);
    if (status != EMUNGE_SUCCESS)
        describe_munge(failure, context, status);
    buffer_free(&payload);
    munge_ctx_destroy(context);
    return credential;
}

size_t frame_length(const uint8_t header[FRAME_HEADER_BYTES])
{
    uint32_t length;
    memcpy(&length, header, sizeof length);
    return ntohl(length) <= CREDENTIAL_MAX_BYTES ? ntohl(length) : 0;
}

int frame_send(const struct channel *channel, uid_t reader, const Frame *frame,
               struct failure *failure)
{
    if (frame->body.len > FRAME_BODY_MAX_BYTES)
        return FAIL(failure, "a message of %zu bytes is too long", frame->body.len);
    char *credential = encode(channel, reader, frame, failure);
    if (!credential)
        return -1;

    struct buffer wire = {0};
    uint32_t header = htonl((uint32_t)strlen(credential));
    int status = 0;
    if (buffer_append(&wire, &header, sizeof header) < 0 ||
        buffer_append(&wire, credential, strlen(credential)) < 0 ||
        transfer(channel, POLLOUT, wire.bytes, wire.size) < 0)
        status = FAIL(failure, "cannot send: %m");
    buffer_free(&wire);
    free(credential);
    return status;
}

Frame *frame_decode(const struct channel *channel, struct arena *arena, const char *credential,
                    uid_t *sender, struct failure *failure)
{
    munge_ctx_t context = munge_context(channel);
    void *payload = NULL;
    int size = 0;
    Frame *frame = NULL;
    munge_err_t status = context ? munge_decode(credential, context, &payload, &size, sender, NULL)
                                 : EMUNGE_NO_MEMORY;

    if (status != EMUNGE_SUCCESS)
        describe_munge(failure, context, status);
    else if (!(frame = arena_unpack(arena, &frame__descriptor, payload, (size_t)size)))
        failure_describe(failure, "the message is not jobeff's");
    free(payload);
    munge_ctx_destroy(context);
    return frame;
}

Frame *frame_receive(const struct channel *channel, struct arena *arena, uid_t *sender,
                     struct failure *failure)
{
    uint8_t header[FRAME_HEADER_BYTES];
    uint8_t *credential = NULL;
    Frame *frame = NULL;

    if (transfer(channel, POLLIN, header, sizeof header) < 0) {
        failure_describe(failure, "no answer: %m");
        return NULL;
    }
    size_t length = frame_length(header);
    if (length == 0)
        failure_describe(failure, "the answer is not jobeff's");
    else if (!(credential = calloc(length + 1, 1)) ||
             transfer(channel, POLLIN, credential, length) < 0)
        failure_describe(failure, "the answer broke off: %m");
    else
        frame = frame_decode(channel, arena, (const char *)credential, sender, failure);
    free(credential);
    return frame;
}
