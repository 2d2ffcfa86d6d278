// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/local_socket.h"

#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct control {
    alignas(struct cmsghdr) char space[CMSG_SPACE(ATTACHED_FDS_MAX * sizeof(int))];
};

int local_send(int socket, struct iovec *parts, size_t count, const struct attached *attached)
{
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    size_t size = attached ? attached->count * sizeof(int) : 0;
    struct control control = {0};

    if (size > 0) {
        message.msg_control = control.space;
        message.msg_controllen = CMSG_SPACE(size);
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), attached->fds, size);
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? -1 : 0;
}

ssize_t local_receive(int socket, struct iovec *parts, size_t count, int flags,
                      struct attached *attached)
{
    struct control control;
    struct msghdr message = {.msg_iov = parts,
                             .msg_iovlen = count,
                             .msg_control = attached ? control.space : NULL,
                             .msg_controllen = attached ? sizeof control.space : 0};
    ssize_t size = recvmsg(socket, &message, flags | MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    const struct cmsghdr *header = size < 0 ? NULL : CMSG_FIRSTHDR(&message);

    if (attached)
        attached->count = 0;
    if (attached && header && header->cmsg_type == SCM_RIGHTS) {
        attached->count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(attached->fds, CMSG_DATA(header), attached->count * sizeof(int));
    }
    return size;
}

void attached_close(struct attached *attached)
{
    while (attached->count > 0)
        close(attached->fds[--attached->count]);
}
