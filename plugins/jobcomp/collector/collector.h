// SPDX-License-Identifier: GPL-2.0-or-later
// jobeff-collector: the jobcomp plugin's writing half, in a process of its own.
//
//   main.c         detaches, and restarts the service when it dies
//   service.c      takes the lock, and starts the parts below
//   listener.c     reads requests off the network, and gives each whole one a thread
//   request.c      checks who is asking, delivers, and answers
//   query_slots.c  limits users' queries, and says what each user may see
//   inbox.c        takes slurmctld's records from the spool
//   writer.c       the one thread that writes to the store
#pragma once

#include <unistd.h>

#include "common/config/settings.h"
#include "common/config/site.h"
#include "common/store/store.h"
#include "common/util/arena.h"
#include "common/util/log.h"
#include "common/util/supervisor.h"
#include "common/wire/frame.h"

// Set before any thread starts, and constant from then on.
struct collector {
    struct settings settings;
    struct site site;
    bool forwards; // on a backup controller: the store is on another host
};

// Returns when the lifeline closes (0), or if it cannot start (-1).
int service_run(void);

// A backup controller is stopped before the returning primary's collector listens. So after the
// lifeline has closed, this goes on forwarding its records for a while.
void service_hand_over(void);

// Returns the socket, or -1. listener_run serves it until the lifeline closes, and then closes it.
int listener_open(uint16_t port, struct failure *failure);
void listener_run(const struct collector *collector, int socket);

// Answers one request. The connection stays the caller's.
void request_serve(const struct collector *collector, struct link *link,
                   const struct buffer *packet);

// Returns -1 if this user, or all users together, have too many queries under way. A slot that was
// taken must be released. Cutting off shuts down the connections of all that hold one.
int query_slot_take(uid_t uid, int fd, struct failure *failure);
void query_slot_release(int fd);
void query_slots_cut_off(void);

// What that user may see. It looks up groups, and so may wait for a directory server.
struct viewer viewer_of(const struct settings *settings, uid_t uid, struct arena *arena);

// Root counts too.
bool is_slurm_user(uid_t uid);

// Starts the thread that stores slurmctld's spooled records, or forwards them.
int inbox_start(const struct collector *collector, struct failure *failure);

// Forwards until the spool is empty, or the deadline. It needs no inbox_start.
void inbox_forward_rest(const struct collector *collector, int64_t deadline);

// Waits a moment at most for the records that slurmctld has already spooled to be stored.
void inbox_catch_up(void);

// Starts the writing thread, even if the store cannot be opened yet.
int writer_start(const struct collector *collector, struct failure *failure);

// Adds the names of users and groups to its records. Returns once the delivery is safe on disk, or
// has failed.
int writer_deliver(struct delivery delivery, struct failure *failure);

// From a call with true until one with false, the writer leaves no gaps between its commits.
void writer_hurry(bool is_waiting);

// For store_attach.
struct running *writer_running(void);

// What store_pace said within the last minute.
int64_t writer_delivery_ms(void);

// Commits what is queued and closes the store, which folds its log in.
void writer_stop(void);
