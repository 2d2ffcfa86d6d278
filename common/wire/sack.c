// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/sack.h"

#include <arpa/inet.h>
#include <errno.h>
#include <jansson.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/config/slurm_series.h"
#include "common/util/clock.h"
#include "common/wire/channel.h"

enum call { CALL_CREATE = 64001, CALL_VERIFY };

// It waits while the daemon's queue of connections is full.
static int connect_to(const char *path, int64_t deadline)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int ms = MAX(ms_until(deadline), 1);
    const struct timeval wait = {ms / 1000, (suseconds_t)(ms % 1000) * 1000};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait) < 0 ||
                    connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

// The places that Slurm's own commands try, in their order.
static int connect_to_daemon(const struct site *site, int64_t deadline)
{
    char own[PATH_MAX];
    const char *const places[] = {own, "/run/slurm/sack.socket", "/run/slurmctld/sack.socket",
                                  "/run/slurmdbd/sack.socket"};
    const char *chosen = getenv("SLURM_SACK_SOCKET");
    int fd = -1;

    if (chosen)
        return connect_to(chosen, deadline);
    snprintf(own, sizeof own, "/run/slurm-%s/sack.socket", site->cluster);
    for (size_t i = 0; fd < 0 && i < LENGTH(places); i++)
        fd = connect_to(places[i], deadline);
    return fd;
}

// A call is a protocol's version, the length of all the rest, and the call's number, followed by
// some numbers and some counted bytes. The daemon takes any version.
static int call(const struct site *site, const uint32_t *numbers, size_t count, const void *bytes,
                size_t size, struct channel *channel, struct failure *failure)
{
    const uint16_t version = htons(SERIES_PROTOCOL(SERIES(23, 11)));
    uint32_t head[4] = {htonl((uint32_t)((count + 2) * sizeof *head + size))};
    struct buffer request = {0};

    for (size_t i = 0; i < count; i++)
        head[1 + i] = htonl(numbers[i]);
    head[1 + count] = htonl((uint32_t)size);
    if ((channel->fd = connect_to_daemon(site, channel->deadline)) < 0)
        return FAIL(failure,
                    "auth/slurm: none of slurmd, slurmctld and sackd answers on this host");
    bool is_sent = buffer_append(&request, &version, sizeof version) == 0 &&
                   buffer_append(&request, head, (count + 2) * sizeof *head) == 0 &&
                   buffer_append(&request, bytes, size) == 0 &&
                   channel_write(channel, request.bytes, request.size) == 0;
    buffer_free(&request);
    return is_sent ? 0 : FAIL(failure, "auth/slurm: %m");
}

int sack_sign(const struct site *site, uid_t reader, const void *bytes, size_t size,
              int64_t deadline, struct buffer *token, struct failure *failure)
{
    struct channel channel = {-1, deadline};
    struct buffer answer = {0};
    int status =
        call(site, (const uint32_t[]){CALL_CREATE, reader}, 2, bytes, size, &channel, failure);

    if (status == 0 && (channel_receive(&channel, TOKEN_MAX_BYTES, &answer) < 0 ||
                        answer.size == 0 || answer.bytes[answer.size - 1] != '\0' ||
                        buffer_append(token, answer.bytes, answer.size) < 0))
        status = FAIL(failure, "auth/slurm: Slurm gave no token: %m");
    buffer_free(&answer);
    if (channel.fd >= 0)
        close(channel.fd);
    return status;
}

// A token is a JWT: its second part is JSON, in base64 for URLs.
static json_t *claims_of(const char *token)
{
    const char *start = strchr(token, '.');
    size_t length = start ? strcspn(++start, ".") : 0, size;
    uint8_t *text = length > 0 ? malloc(length) : NULL;
    json_t *claims = text && sodium_base642bin(text, length, start, length, NULL, &size, NULL,
                                               sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0
                         ? json_loadb((const char *)text, size, JSON_REJECT_DUPLICATES, NULL)
                         : NULL;

    free(text);
    return claims;
}

static bool read_claims(const char *token, uid_t *signer, void *bytes, size_t size)
{
    json_t *claims = claims_of(token);
    const char *payload = "";
    json_int_t uid = -1;
    size_t found;
    bool is_read = claims &&
                   json_unpack(claims, "{s:I, s:s}", "uid", &uid, "payload", &payload) == 0 &&
                   uid >= 0 && uid < UINT32_MAX &&
                   sodium_base642bin(bytes, size, payload, strlen(payload), NULL, &found, NULL,
                                     sodium_base64_VARIANT_ORIGINAL) == 0 &&
                   found == size;

    *signer = (uid_t)uid;
    json_decref(claims);
    return is_read;
}

int sack_check(const struct site *site, const char *token, int64_t deadline, uid_t *signer,
               void *bytes, size_t size, struct failure *failure)
{
    struct channel channel = {-1, deadline};
    uint32_t problem = 1;

    if (strlen(token) >= TOKEN_MAX_BYTES || !read_claims(token, signer, bytes, size))
        return FAIL(failure, "auth/slurm: the message is not jobeff's, or its sender uses MUNGE");
    int status =
        call(site, (const uint32_t[]){CALL_VERIFY}, 1, token, strlen(token) + 1, &channel, failure);
    // Some releases refuse a token by hanging up.
    if (status == 0 && channel_read(&channel, &problem, sizeof problem) < 0 && errno != ECONNRESET)
        status = FAIL(failure, "auth/slurm: Slurm did not check a token: %m");
    else if (status == 0 && problem != 0)
        status = FAIL(failure,
                      "auth/slurm: Slurm refuses the other host's token, for its key or its age");
    if (channel.fd >= 0)
        close(channel.fd);
    return status;
}
