// SPDX-License-Identifier: GPL-2.0-or-later
// From the kernel's events to a ledger's programs, libraries and ranks.
#include "tests/unit/support.h"

#include "plugins/spank/programs/code_map.h"
#include "plugins/spank/programs/interpreters.h"
#include "plugins/spank/programs/tracker.h"

#define TASK 100
#define SPAN UINT64_C(0x10000)
#define AT(place) ((place)*SPAN + 8)

enum { PROGRAM = 1, LIBC, RUNTIME, HELPER, NOWHERE };

static struct tracker tracker;
static struct tracked_step step;

static void tell(struct event event)
{
    event.time_ms = event.time_ms ? event.time_ms : 1;
    tracker_take(&tracker, &event);
}

static void map(pid_t pid, uint64_t place, const char *path)
{
    tell((struct event){EVENT_MAP, .pid = pid, .name = path, place * SPAN, (place + 1) * SPAN});
}

static void exec(pid_t pid, const char *name, const char *path)
{
    tell((struct event){EVENT_EXEC, .pid = pid, .name = name});
    map(pid, PROGRAM, path);
    map(pid, LIBC, "/usr/lib/libc.so.6");
}

static void sample_at(pid_t pid, bool is_in_kernel, const uint64_t *addresses, size_t count)
{
    tell((struct event){EVENT_SAMPLE, .pid = pid, .ms = 1000, is_in_kernel, addresses, count});
}

#define SAMPLE(pid, is_in_kernel, ...)                                                             \
    sample_at(pid, is_in_kernel, (uint64_t[]){__VA_ARGS__}, LENGTH(((uint64_t[]){__VA_ARGS__})))

static void begin(void)
{
    tracker = (struct tracker){.serial = 0};
    step = (struct tracked_step){.round = 0};
    tracker_add_step(&tracker, &step);
    tracker_set_members(&tracker, &step, (pid_t[]){TASK}, 1);
}

// Ends the step, which must have given back all its mappings.
static void end(void)
{
    tracker_remove_step(&tracker, &step);
    assert_null(tracker.by_pid);
    assert_int_equal(step.room_for_mappings, 256 * KIB);
}

static const char *rows_of(const struct usage_table *table)
{
    const char *text = "";

    for (const struct usage_row *row = table->rows; row < table->rows + USAGE_ROWS && row->ms;
         row++)
        text = arena_printf(&scratch, "%s%s %d/%d;", text, row->name, (int)row->waiting_ms / 1000,
                            (int)row->ms / 1000);
    return text;
}

TEST(a_process_that_has_ended_is_filed_and_a_strangers_is_not)
{
    begin();
    exec(TASK, "slurm_script", "/usr/bin/bash");
    tell((struct event){EVENT_FORK, .pid = 101, .parent = TASK});
    SAMPLE(101, false, AT(LIBC));
    exec(101, "a_rather_long_n", "/opt/a_rather_long_name (deleted)");
    SAMPLE(101, false, AT(PROGRAM));
    SAMPLE(101, true, AT(LIBC), AT(PROGRAM));
    SAMPLE(101, false, AT(NOWHERE));
    tell((struct event){EVENT_EXIT, .pid = 101});
    tell((struct event){EVENT_FORK, .pid = 101, .parent = 1});
    SAMPLE(101, false, AT(PROGRAM));
    end();

    assert_string_equal(rows_of(&step.counts.programs),
                        "bash slurm_script 0/1;a_rather_long_name 0/3;");
    assert_string_equal(rows_of(&step.counts.libraries),
                        "libc.so.6 0/1;a_rather_long_name 0/1;(kernel) 0/1;(generated code) 0/1;");
    assert_int_equal(step.counts.samples, 4);
}

TEST(the_kernel_and_the_c_library_wait_for_their_nearest_caller)
{
    begin();
    exec(TASK, "solver", "/home/a/solver");
    map(TASK, HELPER, "/usr/lib/libevent_core-2.1.so.7");
    SAMPLE(TASK, false, AT(HELPER));
    assert_int_equal(step.counts.kind_ms[CODE_MPI], 0);

    map(TASK, RUNTIME, "/usr/lib/libmpi.so.40");
    SAMPLE(TASK, false, AT(RUNTIME));
    SAMPLE(TASK, true, AT(LIBC), 0, AT(LIBC), AT(NOWHERE), AT(HELPER), AT(PROGRAM));
    assert_int_equal(step.counts.kind_ms[CODE_MPI], 2000);

    // The stack still has what earlier calls left there.
    SAMPLE(TASK, false, AT(PROGRAM), AT(RUNTIME));
    SAMPLE(TASK, false, AT(NOWHERE), AT(RUNTIME));
    SAMPLE(TASK, true, AT(LIBC), AT(PROGRAM), AT(RUNTIME));
    end();
    assert_string_equal(rows_of(&step.counts.programs), "solver 2/6;");
}

static void answer(const char *program, uint32_t rank, const char *library)
{
    struct lookup lookup;
    const struct found_mapping mapping = {RUNTIME * SPAN, HELPER * SPAN, library_at(library, SPAN)};

    assert_int_equal(tracker_ask(&step, &lookup, 1), 1);
    lookup.is_found = true;
    lookup.rank = rank;
    snprintf(lookup.program, sizeof lookup.program, "%s", program);
    assert_int_equal(buffer_append(&lookup.code, &mapping, lookup.wants_code * sizeof mapping), 0);
    tracker_answer(&tracker, &lookup);
    buffer_free(&lookup.code);
}

TEST(proc_tells_the_script_the_rank_and_what_began_unseen)
{
    struct lookup late;

    begin();
    SAMPLE(TASK, false, AT(RUNTIME));
    assert_int_equal(step.counts.samples, 0);
    answer("solver", 7, "/lib/libmpich.so.12");
    SAMPLE(TASK, false, AT(RUNTIME));
    assert_int_equal(tracker_ask(&step, &late, 1), 0);

    exec(TASK, "python3", "/usr/bin/python3.11");
    SAMPLE(TASK, false, AT(PROGRAM));
    answer("python3.11 fit.py", NO_RANK, "");

    // An answer about the program before does not name this one.
    exec(TASK, "perl", "/usr/bin/perl");
    assert_int_equal(tracker_ask(&step, &late, 1), 1);
    exec(TASK, "sort", "/usr/bin/sort");
    late.is_found = true;
    tracker_answer(&tracker, &late);
    SAMPLE(TASK, false, AT(PROGRAM));
    end();

    assert_string_equal(rows_of(&step.counts.programs),
                        "solver 1/1;python3.11 fit.py 0/1;sort 0/1;");
    assert_true(step.counts.rank_count == 1 && step.counts.ranks[0].rank == 7);
    assert_true(step.brief_process_ms > 0);
}

TEST(after_a_loss_unknown_code_is_left_out_and_ended_processes_are_dropped)
{
    begin();
    exec(TASK, "solver", "/solver");
    tell((struct event){EVENT_FORK, .pid = 101, .parent = TASK});
    tell((struct event){.kind = EVENT_LOSS});
    SAMPLE(TASK, false, AT(RUNTIME));
    assert_int_equal(step.counts.samples, 0);
    tracker_set_members(&tracker, &step, (pid_t[]){TASK}, 1);
    assert_int_equal(step.process_count, 2);
    tracker_set_members(&tracker, &step, (pid_t[]){TASK}, 1);
    assert_int_equal(step.process_count, 1);
    answer("solver", NO_RANK, "/lib/libgomp.so.1");
    SAMPLE(TASK, false, AT(RUNTIME));
    assert_int_equal(step.counts.kind_ms[CODE_OPENMP], 1000);
    end();
}

TEST(a_mapping_replaces_only_what_it_covers_and_not_in_a_parent)
{
    const struct library big = library_at("/big.so", 1), small = library_at("/small.so", 1),
                         none = library_at("//anon", 1);
    struct code_map *parent = NULL;
    size_t room = 20;

    assert_true(code_map_set(&parent, 100, 200, &big, &room));
    struct code_map *child = code_map_share(parent);
    assert_true(code_map_set(&child, 120, 130, &small, &room));
    assert_true(code_map_set(&child, 125, 150, &none, &room));
    assert_string_equal(code_map_find(child, 119)->name, "big.so");
    assert_string_equal(code_map_find(child, 124)->name, "small.so");
    assert_true(!code_map_find(child, 125) && !code_map_find(child, 149) &&
                !code_map_find(child, 200));
    assert_string_equal(code_map_find(child, 150)->name, "big.so");
    assert_string_equal(code_map_find(parent, 125)->name, "big.so");

    struct code_map *third = code_map_share(parent);
    assert_false(code_map_set(&third, 0, 10, &small, &room));
    code_map_release(third, &room);
    code_map_release(child, &room);
    code_map_release(parent, &room);
    assert_int_equal(room, 20);
}

TEST(libraries_are_known_by_their_names)
{
    static const struct {
        const char *path;
        uint64_t bytes;
        enum code_kind kind;
    } cases[] = {
        {"/opt/cray/libmpi_gnu_123.so.12", 1, CODE_MPI},
        {"/usr/lib/libmpir.so.23", 1, CODE_OTHER},
        {"/libmpi.so.d/solver", 1, CODE_OTHER},
        {"/torch/lib/libgomp-a34b3233.so.1", 1, CODE_OPENMP},
        {"/usr/lib/libomptarget.so", 1, CODE_OTHER},
        {"/usr/lib64/libcuda.so.580.178.04", 1, CODE_GPU},
        {"/usr/lib64/libcudnn.so.9", 1, CODE_OTHER},
        {"/usr/lib/x86_64-linux-gnu/blas/libblas.so.3.12.1", 400 * KIB, CODE_REFERENCE_BLAS},
        {"/opt/R/lib/libRblas.so", 200 * KIB, CODE_REFERENCE_BLAS},
        {"/usr/lib64/R/lib/libRblas.so", 30 * MIB, CODE_OTHER},
        {"/usr/lib/x86_64-linux-gnu/openblas-pthread/libblas.so.3", 400 * KIB, CODE_OTHER},
    };

    for (size_t i = 0; i < LENGTH(cases); i++)
        if (library_at(cases[i].path, cases[i].bytes).kind != cases[i].kind)
            fail_msg("%s", cases[i].path);
    assert_string_equal(library_at("/memfd:secret (deleted)", 1).name, "");
}

TEST(of_a_command_line_only_the_script_is_kept)
{
    static const char *const cases[][2] = {
        {"python3.11|-u|/data/fit.py|SECRET|", "fit.py"},
        {"python3|-W|ignore|-Xdev|fit|SECRET|", "fit"},
        {"python3|-m|torch.distributed.run|SECRET|", "torch.distributed.run"},
        {"python3|-mvenv|SECRET|", NULL},
        {"python3|-uc|SECRET|", NULL},
        {"python3|-|SECRET.py|", NULL},
        {"python3|fit.p", NULL},
        {"bash|-euo|pipefail|run|SECRET|", "run"},
        {"bash|-lc|SECRET.sh|", NULL},
        {"sh|-s|SECRET|", NULL},
        {"perl|-I/home/eve/lib|/usr/bin/parallel|SECRET|", "parallel"},
        {"perl|-I.|-MDBI|load.pl|SECRET|", "load.pl"},
        {"perl|-CI|load|SECRET|", NULL},
        {"julia|-O|2|SECRET|", NULL},
        {"bash|+x|my run.sh|SECRET|", "my run.sh"},
        {"node|--require|./pre.js|a.js|", "a.js"},
        {"perl|-ne|SECRET|", NULL},
        {"perl|my title with SECRET|", NULL},
        {"node|--title|SECRET|a.js|", NULL},
        {"node|--eval=1|SECRET.js|", NULL},
        {"node|--no-warnings|a.js|", "a.js"},
        {"julia|-t|8|--project=.|model.jl|", "model.jl"},
        {"R|--no-echo|--no-restore|--file=/a/plot.R|--args|SECRET|", "plot.R"},
        {"R|--no-echo|-e|1|--args|-f|SECRET|", NULL},
        {"java|-cp|lib|-Dkey=SECRET|-jar|/opt/picard.jar|SECRET|", "picard.jar"},
        {"java|-Xmx1g|Main|-jar|SECRET|", NULL},
        {"python3-config|SECRET|", NULL},
        {"sha256sum|SECRET|", NULL},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        char *words = arena_strdup(&scratch, cases[i][0]);
        size_t size = strlen(words);
        for (char *bar; (bar = memchr(words, '|', size));)
            *bar = '\0';
        const char *script = interpreter_script(words, words, size);
        if (strcmp(script ? script : "", cases[i][1] ? cases[i][1] : "") != 0)
            fail_msg("%s gives %s", cases[i][0], script);
    }
}

TEST(a_late_program_gets_into_a_full_table)
{
    static struct usage_table table;

    for (int i = 0; i < 1000; i++) {
        usage_add(&table, arena_printf(&scratch, "once%d", i), i < USAGE_ROWS ? 5000 : 1000, 0);
        if (i >= 500 && i % 5 == 0)
            usage_add(&table, "late", 1000, 0);
    }
    assert_contains(rows_of(&table), "late 0/100;");
}

RUN_TESTS(CASE(a_process_that_has_ended_is_filed_and_a_strangers_is_not),
          CASE(the_kernel_and_the_c_library_wait_for_their_nearest_caller),
          CASE(proc_tells_the_script_the_rank_and_what_began_unseen),
          CASE(after_a_loss_unknown_code_is_left_out_and_ended_processes_are_dropped),
          CASE(a_mapping_replaces_only_what_it_covers_and_not_in_a_parent),
          CASE(libraries_are_known_by_their_names), CASE(of_a_command_line_only_the_script_is_kept),
          CASE(a_late_program_gets_into_a_full_table))
