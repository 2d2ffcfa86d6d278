// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/wire/channel.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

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

static int transfer(const struct channel *channel, short direction, int flags, uint8_t *bytes,
                    size_t size)
{
    while (size > 0) {
        ssize_t moved = direction == POLLOUT
                            ? send(channel->fd, bytes, size, flags | MSG_NOSIGNAL | MSG_DONTWAIT)
                            : recv(channel->fd, bytes, size, MSG_DONTWAIT);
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

int channel_write(const struct channel *channel, const void *bytes, size_t size)
{
    return transfer(channel, POLLOUT, 0, (uint8_t *)bytes, size);
}

int channel_read(const struct channel *channel, void *bytes, size_t size)
{
    return transfer(channel, POLLIN, 0, bytes, size);
}

int channel_send(const struct channel *channel, const struct buffer *packet)
{
    uint32_t header = htonl((uint32_t)packet->size);

    if (transfer(channel, POLLOUT, packet->size > 0 ? MSG_MORE : 0, (uint8_t *)&header,
                 sizeof header) < 0)
        return -1;
    return channel_write(channel, packet->bytes, packet->size);
}

int channel_receive(const struct channel *channel, size_t most, struct buffer *packet)
{
    uint32_t header;

    packet->size = 0;
    if (channel_read(channel, &header, sizeof header) < 0)
        return -1;
    if (ntohl(header) > most) {
        errno = EMSGSIZE;
        return -1;
    }
    return header == 0 ? 0
           : !buffer_extend(packet, ntohl(header))
               ? -1
               : channel_read(channel, packet->bytes, packet->size);
}
