// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/launch.h"

#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { STEPD_END, TASK_END };

struct descriptors {
    alignas(struct cmsghdr) char space[CMSG_SPACE(2 * sizeof(int))];
};

int launch_open(int sockets[2])
{
    return socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, sockets);
}

void launch_send(const int sockets[2], struct launch *launch, enum summary_place place)
{
    struct output output = output_choose(place, launch->stdout_path);
    const int fds[] = {output.writer, output.reader};
    size_t size = sizeof(int) * ((output.writer >= 0) + (output.reader >= 0));
    struct descriptors control = {0};
    struct iovec body = {launch, sizeof *launch};
    struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};

    if (!getcwd(launch->work_dir, sizeof launch->work_dir))
        launch->work_dir[0] = '\0';
    if (size > 0) {
        message.msg_control = control.space;
        message.msg_controllen = CMSG_SPACE(size);
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), fds, size);
    }
    sendmsg(sockets[TASK_END], &message, MSG_NOSIGNAL);
    // A TaskProlog runs before exec would close these.
    close(sockets[STEPD_END]);
    close(sockets[TASK_END]);
    if (output.reader >= 0)
        close(output.reader);
}

bool launch_receive(const int sockets[2], struct launch *launch, struct output *output)
{
    int fds[] = {-1, -1};
    struct descriptors control;
    struct iovec body = {launch, sizeof *launch};
    struct msghdr message = {.msg_iov = &body,
                             .msg_iovlen = 1,
                             .msg_control = control.space,
                             .msg_controllen = sizeof control.space};

    if (recvmsg(sockets[STEPD_END], &message, MSG_CMSG_CLOEXEC) != sizeof *launch)
        return false;
    launch->stdout_path[PATH_MAX - 1] = launch->work_dir[PATH_MAX - 1] = '\0';

    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_type == SCM_RIGHTS)
        memcpy(fds, CMSG_DATA(header), MIN(sizeof fds, header->cmsg_len - CMSG_LEN(0)));
    *output = (struct output){fds[0], fds[1]};
    return true;
}
