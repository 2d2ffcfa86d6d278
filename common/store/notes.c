// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/store/notes.h"

#include <string.h>

#include "common/analysis/advice/advice.h"
#include "common/store/functions.h"
#include "common/store/messages.h"

static uint32_t rules_of(const struct notes *notes, int64_t id, int64_t job_id, int64_t uid)
{
    struct store *store = notes->store;
    struct messages messages = {0};
    uint32_t fired = 0;

    messages_load(store, &messages, job_id, uid, id);
    Run run = messages_as_run(&messages);
    if (!store->fault && messages.rows.size > 0) {
        namesakes_find(store, notes->namesakes, id, &messages.arena, &run);
        const struct summary *summary = summarize(&messages.arena, &run, store->answer_ms);
        if (summary)
            fired = advise(&messages.arena, summary, notes->limits).fired;
        else
            sql_fail(store, "out of memory");
    }
    messages_free(&messages);
    return fired;
}

static void call_notes(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct notes *notes = sqlite3_user_data(call);
    int64_t run = sqlite3_value_int64(arguments[0]);
    sqlite3_str *names = sqlite3_str_new(notes->store->db);

    (void)count;
    if (run != notes->run)
        notes->fired = rules_of(notes, run, sqlite3_value_int64(arguments[1]),
                                sqlite3_value_int64(arguments[2]));
    notes->run = run;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (notes->fired & RULE_BIT(rule))
            sqlite3_str_appendf(names, "%s%s", sqlite3_str_length(names) > 0 ? "," : "",
                                rule_defaults[rule].name);
    sqlite3_result_text(call, sqlite3_str_finish(names), -1, sqlite3_free);
}

void notes_define(struct notes *notes, const struct question *question, struct namesakes *namesakes)
{
    const Query *query = question->query;

    *notes = (struct notes){.store = question->store, .namesakes = namesakes};
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const struct rule_setting *usual = &rule_defaults[rule];
        notes->limits[rule] = (struct rule_limits){false, usual->threshold, usual->min_runtime_ms};
        for (size_t i = 0; i < query->n_rule_limits; i++) {
            const RuleLimits *set = query->rule_limits[i];
            // Only what the settings could have given.
            if (strcmp(set->rule, usual->name) == 0 && set->threshold >= 0 &&
                set->threshold <= THRESHOLD_MAX)
                notes->limits[rule] =
                    (struct rule_limits){set->is_off, set->threshold, set->min_runtime_ms};
        }
    }
    function_define(question->store, "notes", 3, call_notes, notes);
}
