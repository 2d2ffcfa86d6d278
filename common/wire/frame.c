// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/frame.h"

#include <errno.h>
#include <string.h>

#include "common/wire/munge.h"
#include "common/wire/sack.h"

#define HELLO "jobeff hello 1"

bool link_is_hello(const struct link *link, const struct buffer *packet)
{
    return link->site->has_auth_slurm && !link->is_greeted && packet->size == sizeof HELLO &&
           memcmp(packet->bytes, HELLO, sizeof HELLO) == 0;
}

int link_greet(struct link *link, struct failure *failure)
{
    struct buffer greeting = {0};

    link->is_greeted = true;
    int status = cipher_greet(&link->cipher, link->site, &greeting, failure);
    // It fits the socket's buffer.
    if (status == 0 && channel_send(&(struct channel){.fd = link->channel.fd}, &greeting) < 0)
        status = FAIL(failure, "cannot send: %m");
    buffer_free(&greeting);
    return status;
}

static int receive(const struct link *link, struct buffer *packet, struct failure *failure)
{
    if (channel_receive(&link->channel, FRAME_PACKET_MAX_BYTES, packet) == 0)
        return 0;
    return errno == EMSGSIZE ? FAIL(failure, "the answer is not jobeff's")
                             : FAIL(failure, "no answer: %m");
}

int link_open(struct link *link, struct failure *failure)
{
    struct buffer greeting = {0};

    if (!link->site->has_auth_slurm)
        return 0;
    if (channel_send(&link->channel, &(struct buffer){(uint8_t[]){HELLO}, .size = sizeof HELLO}) <
        0)
        return FAIL(failure, "cannot send: %m");
    link->is_greeted = true;
    int status = receive(link, &greeting, failure) < 0
                     ? -1
                     : cipher_take_greeting(&link->cipher, link->site, &greeting,
                                            link->channel.deadline, failure);
    buffer_free(&greeting);
    return status;
}

int link_check_signer(const struct site *site, int64_t deadline, struct failure *failure)
{
    struct buffer signature = {0};
    int status =
        site->has_auth_slurm
            ? sack_sign(site, ANY_READER, "jobeff", sizeof "jobeff", deadline, &signature, failure)
            : munge_seal(site, ANY_READER, &(struct buffer){0}, &signature, failure);

    buffer_free(&signature);
    return status;
}

static int seal(struct link *link, uid_t reader, const struct buffer *plain, struct buffer *packet,
                struct failure *failure)
{
    uid_t peer = link->cipher.peer;

    if (!link->is_greeted)
        return munge_seal(link->site, reader, plain, packet, failure);
    if (link->cipher.is_caller && reader != ANY_READER && peer != reader && peer != 0)
        return FAIL(failure, "the answer came from uid %u, not from SlurmUser (uid %u)", peer,
                    reader);
    return cipher_seal(&link->cipher, link->site, plain, link->channel.deadline, packet, failure);
}

int frame_send(struct link *link, uid_t reader, const Frame *frame, struct failure *failure)
{
    struct buffer plain = {0}, packet = {0};

    if (frame->body.len > FRAME_BODY_MAX_BYTES)
        return FAIL(failure, "a message of %zu bytes is too long", frame->body.len);
    int status = buffer_append_message(&plain, &frame->base) < 0
                     ? FAIL(failure, "out of memory")
                     : seal(link, reader, &plain, &packet, failure);
    if (status == 0 && channel_send(&link->channel, &packet) < 0)
        status = FAIL(failure, "cannot send: %m");
    buffer_free(&plain);
    buffer_free(&packet);
    return status;
}

Frame *frame_decode(struct link *link, struct arena *arena, const struct buffer *packet,
                    uid_t *sender, struct failure *failure)
{
    struct buffer plain = {0};
    Frame *frame = NULL;
    int status = link->is_greeted ? cipher_open(&link->cipher, link->site, packet,
                                                link->channel.deadline, &plain, failure)
                                  : munge_open(link->site, packet, sender, &plain, failure);

    if (link->is_greeted)
        *sender = link->cipher.peer;
    if (status == 0 && !(frame = arena_unpack(arena, &frame__descriptor, plain.bytes, plain.size)))
        failure_describe(failure, "the message is not jobeff's");
    buffer_free(&plain);
    return frame;
}

Frame *frame_receive(struct link *link, struct arena *arena, uid_t *sender, struct failure *failure)
{
    struct buffer packet = {0};
    Frame *frame = receive(link, &packet, failure) < 0
                       ? NULL
                       : frame_decode(link, arena, &packet, sender, failure);

    buffer_free(&packet);
    return frame;
}
