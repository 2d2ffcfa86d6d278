// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/source.h"

#include "common/clock.h"
#include "common/link/client.h"
#include "common/store/store.h"

#define ANSWER_MS (30 * SECOND_MS)

static int collect_piece(void *pieces, const Reply *piece, struct failure *failure)
{
    return buffer_append_message(pieces, &piece->base) < 0 ? FAIL(failure, "%m") : 0;
}

static const Reply *ask_file(const char *path, const Query *query, struct arena *arena,
                             struct failure *failure)
{
    // Whoever can read the file can read all of it.
    const struct viewer viewer = {.sees_all = true};
    struct store *store = store_open(path, STORE_READ, failure);
    struct buffer pieces = {0};
    Reply *reply = NULL;

    if (store && store_answer(store, query, viewer, collect_piece, &pieces, failure) == 0) {
        reply = arena_unpack(arena, &reply__descriptor, pieces.bytes, pieces.size);
        if (reply)
            reply->now_ms = wall_ms();
        else
            failure_describe(failure, "out of memory");
    }
    buffer_free(&pieces);
    store_close(store);
    return reply;
}

static const Reply *ask_collector(const struct address *collector, Query *query,
                                  struct arena *arena, struct failure *failure)
{
    struct site site;
    const struct client client = {collector, &site, monotonic_ms() + ANSWER_MS};
    Request request = REQUEST__INIT;
    struct buffer encoded = {0};
    const Reply *reply = NULL;

    request.query = query;
    if (buffer_append_message(&encoded, &request.base) < 0)
        failure_describe(failure, "%m");
    else if (site_load(&site, site_conf_path(), failure) == 0)
        reply = client_ask(&client, arena, &encoded, failure);
    buffer_free(&encoded);
    return reply;
}

const Reply *source_ask(const struct settings *settings, const char *db, Query *query,
                        struct arena *arena, struct failure *failure)
{
    if (db)
        return ask_file(db, query, arena, failure);
    if (*settings->collector.host)
        return ask_collector(&settings->collector, query, arena, failure);
    failure_describe(failure,
                     "no collector is set: an admin must add 'collector: HOST' to " SETTINGS_FILE
                     ". To read a store's file, use --db");
    return NULL;
}
