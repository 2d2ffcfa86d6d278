// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/cli/parse.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/analysis/summary/format.h"
#include "common/util/parse.h"
#include "query/base/die.h"
#include "query/cli/conditions.h"
#include "query/cli/conflicts.h"
#include "query/cli/defaults.h"
#include "query/cli/filters.h"
#include "query/cli/job_ids.h"
#include "query/cli/keys.h"
#include "query/script/batch_script.h"

#define WATCH_MS (10 * SECOND_MS)

static const char help[] =
    "Usage: jobeff-query [OPTION...] [JOBID...]      (or just: jobeff)\n"
    "Shows what Slurm jobs really used, and what to ask for next time. A JOBID is\n"
    "123, 123_4, 123+1, 123.batch or slurm-123.out. Without one, it lists your jobs.\n"
    "One job   --nodes --steps --tasks --cores --processes --gpus --counters --series\n"
    "          --programs  where its CPU time went        --seff  as seff does\n"
    "          --plot[=cpu,memory,io,gpu,...]  --from TIME --to TIME  within the job\n"
    "          --watch[=SECONDS]  as top does             --report  despite filters\n"
    "Next job  --fix SCRIPT [JOBID]  print the script with better #SBATCH lines\n"
    "          --flags JOBID|SCRIPT  print only the options, for sbatch $(...)\n"
    "Many      --list  a line for each     --compare A B...  side by side; scaling\n"
    "          --rollup[=name] [--for snakemake|nextflow]   one request for each kind\n"
    "Staff     --totals user,account,node,program,month,...  --having  --sick-nodes\n"
    "Choose    -u USER  --me  -a (all)  -g GROUP  -A ACCOUNT  -r PARTITION  -q QOS\n"
    "          -s STATE  -N NODES  --name NAME|'GLOB*'  --workdir FOLDER\n"
    "          --where 'CPUEff<20%,Elapsed>1h'  --advice RULE\n"
    "          -S DATE  -E DATE   2026-03-01T14:30, 2026-03, 7d; default: one week\n"
    "Output    -o [+]COLUMN,...|ALL  -e (list them)  --sort [-]COLUMN,...  --limit N\n"
    "          -n -l -b -P -p --units=G  as in sacct      --json  --csv  --prometheus\n"
    "          --html  a page with charts     --link URL  before each job id in it\n"
    "Source    -M CLUSTER,...|all   --db FILE  a store's file   --config FILE\n"
    "Other     --check  why no data?  --flush  --access  -h  -V  man jobeff-query\n"
    "Exit status: 0 found, 1 no such job, 2 bad usage, 3 the store cannot be reached.\n";

// For sacct's -b and -l.
#define BRIEF_COLUMNS "JobID,State,ExitCode"
#define LONG_COLUMNS                                                                               \
    "+User,Account,Partition,ExitCode,Start,End,Timelimit,NNodes,TotalCPU,MaxRSS,MaxVMSize,"       \
    "MaxDiskRead,MaxDiskWrite,NodeList"

// Options without a letter. A view's and a part's number is added to these.
enum {
    OF_VIEW = 256,
    OF_PART = 288,
    JSON = 320,
    CSV,
    HTML,
    LINK,
    DB,
    CONFIG,
    FROM,
    TO,
    SORT,
    LIMIT,
    WATCH,
    ME,
    UNITS,
    DELIMITER,
    FLAGS,
    FOR,
    WHERE,
    HAVING,
    ADVICE,
    SICK_NODES
};

static const char letters[] = "aA:beE:g:hj:lLM:nN:o:pPq:r:s:S:u:VX";

// clang-format off
static const struct option known[] = {
    {"nodes", no_argument, NULL, OF_PART + PART_NODES},
    {"steps", no_argument, NULL, OF_PART + PART_STEPS},
    {"tasks", no_argument, NULL, OF_PART + PART_TASKS},
    {"cores", no_argument, NULL, OF_PART + PART_CORES},
    {"processes", no_argument, NULL, OF_PART + PART_PROCESSES},
    {"programs", no_argument, NULL, OF_PART + PART_PROGRAMS},
    {"gpus", no_argument, NULL, OF_PART + PART_GPUS},
    {"counters", no_argument, NULL, OF_PART + PART_COUNTERS},
    {"series", no_argument, NULL, OF_PART + PART_SERIES},
    {"plot", optional_argument, NULL, OF_PART + PART_PLOT},
    {"from", required_argument, NULL, FROM},
    {"to", required_argument, NULL, TO},
    {"watch", optional_argument, NULL, WATCH},

    {"report", no_argument, NULL, OF_VIEW + VIEW_JOB},
    {"list", no_argument, NULL, OF_VIEW + VIEW_LIST},
    {"rollup", optional_argument, NULL, OF_VIEW + VIEW_ROLLUP},
    {"totals", required_argument, NULL, OF_VIEW + VIEW_TOTALS},
    {"sick-nodes", no_argument, NULL, SICK_NODES},
    {"compare", no_argument, NULL, OF_VIEW + VIEW_COMPARE},
    {"seff", no_argument, NULL, OF_VIEW + VIEW_SEFF},
    {"prometheus", no_argument, NULL, OF_VIEW + VIEW_PROMETHEUS},
    {"check", no_argument, NULL, OF_VIEW + VIEW_CHECK},
    {"flush", no_argument, NULL, OF_VIEW + VIEW_FLUSH},
    {"fix", required_argument, NULL, OF_VIEW + VIEW_FIX},
    {"flags", no_argument, NULL, FLAGS},
    {"for", required_argument, NULL, FOR},
    {"hint", no_argument, NULL, OF_VIEW + VIEW_HINT},
    {"access", no_argument, NULL, OF_VIEW + VIEW_ACCESS},
    {"helpformat", no_argument, NULL, 'e'},

    {"jobs", required_argument, NULL, 'j'},
    {"user", required_argument, NULL, 'u'},      {"uid", required_argument, NULL, 'u'},
    {"group", required_argument, NULL, 'g'},     {"gid", required_argument, NULL, 'g'},
    {"allusers", no_argument, NULL, 'a'},        {"allocations", no_argument, NULL, 'X'},
    {"accounts", required_argument, NULL, 'A'},  {"partition", required_argument, NULL, 'r'},
    {"qos", required_argument, NULL, 'q'},       {"state", required_argument, NULL, 's'},
    {"nodelist", required_argument, NULL, 'N'},  {"name", required_argument, NULL, FILTER_NAME},
    {"starttime", required_argument, NULL, 'S'}, {"endtime", required_argument, NULL, 'E'},
    {"clusters", required_argument, NULL, 'M'},  {"allclusters", no_argument, NULL, 'L'},
    {"workdir", required_argument, NULL, FILTER_WORK_DIR},
    {"me", no_argument, NULL, ME},               {"advice", required_argument, NULL, ADVICE},
    {"where", required_argument, NULL, WHERE},   {"having", required_argument, NULL, HAVING},

    {"format", required_argument, NULL, 'o'},    {"noheader", no_argument, NULL, 'n'},
    {"brief", no_argument, NULL, 'b'},           {"long", no_argument, NULL, 'l'},
    {"parsable", no_argument, NULL, 'p'},        {"parsable2", no_argument, NULL, 'P'},
    {"units", required_argument, NULL, UNITS},   {"delimiter", required_argument, NULL, DELIMITER},
    {"sort", required_argument, NULL, SORT},     {"limit", required_argument, NULL, LIMIT},
    {"json", no_argument, NULL, JSON},           {"csv", no_argument, NULL, CSV},
    {"html", no_argument, NULL, HTML},           {"link", required_argument, NULL, LINK},
    {"db", required_argument, NULL, DB},         {"config", required_argument, NULL, CONFIG},
    {"help", no_argument, NULL, 'h'},            {"version", no_argument, NULL, 'V'},
    {0},
};
// clang-format on

static void add_jobs(struct arena *arena, const char *word, struct buffer *jobs)
{
    const char *wrong = job_ids_parse(arena, word, jobs);
    if (wrong)
        refuse(wrong, "is not a job id such as 123, 123_4, 123+1 or slurm-123.out");
}

static double offset_of(const char *text)
{
    int64_t count;

    if (strpbrk(text, ":-") ? parse_slurm_time(text, &count) < 0
                            : parse_duration(text, MINUTE_MS, &count) < 0)
        refuse(text, "is not a time from the job's start, such as 90s, 10m or 1:30:00");
    return strpbrk(text, ":-") ? (double)count : (double)count / 1000;
}

static void choose_view(struct options *options, enum view view, const char *value)
{
    if (options->is_view_given && options->view != view)
        refuse(NULL, "give only one of --report, --list, --rollup, --totals and the like");
    options->view = view;
    options->is_view_given = true;
    if (view == VIEW_ROLLUP && value && !is_one_of(value, "name rule process"))
        refuse(value, "is not a way to group jobs; there is --rollup, and --rollup=name");
    options->by_plain_name |= view == VIEW_ROLLUP && value && is_one_of(value, "name");
    if (view == VIEW_TOTALS)
        keys_read(options, value);
    options->script = view == VIEW_FIX && value ? value : options->script;
}

static void choose_format(struct options *options, enum format format)
{
    if (options->format != FORMAT_TEXT && options->format != format)
        refuse(NULL, "give only one of --json and --csv");
    options->format = format;
}

// An option that is given again adds to its list.
static void add_to_list(struct arena *arena, const char **list, const char *more)
{
    if (!*more)
        refuse(NULL, "an option has an empty value");
    *list = *list ? must(arena_printf(arena, "%s,%s", *list, more + (*more == '+'))) : more;
}

// Returns whether it is one of the options that give conditions.
static bool add_condition(struct options *options, int option, const char *value)
{
    if (option == ADVICE) {
        char *condition = must(arena_printf(options->arena, "Advice=%s", value));
        for (char *comma; (comma = strchr(condition, ','));)
            *comma = '|';
        value = condition;
    }
    if (option == WHERE || option == ADVICE || option == HAVING)
        add_to_list(options->arena, option == HAVING ? &options->having : &options->where, value);
    return option == WHERE || option == ADVICE || option == HAVING;
}

// Returns whether it is one of the options that shape a list.
static bool apply_to_rows(struct options *options, int option, const char *value)
{
    switch (option) {
    case SORT:
        options->sort = value;
        break;
    case 'b':
    case 'l':
    case 'o':
        add_to_list(options->arena, &options->columns,
                    option == 'b'   ? BRIEF_COLUMNS
                    : option == 'l' ? LONG_COLUMNS
                                    : value);
        break;
    case 'p':
    case 'P':
        options->delimiter = options->delimiter ? options->delimiter : "|";
        options->ends_with_delimiter = option == 'p';
        break;
    case DELIMITER:
        options->delimiter = value;
        if (!value || !*value)
            refuse(NULL, "an option has an empty value");
        break;
    case UNITS:
        options->unit = (char)toupper((unsigned char)*value);
        if (strlen(value) != 1 || !strchr(SIZE_UNITS, options->unit))
            refuse(value, "is not one of the units K, M, G, T and P");
        break;
    case LIMIT:
        if (parse_uint32(value, &options->limit) < 0 || options->limit == 0)
            refuse(value, "is not a number of jobs");
        break;
    case 'e':
        options->view = VIEW_COLUMNS;
        break;
    case 'n':
        options->no_header = true;
        break;
    case 'X': // sacct's, for lists without steps. These never have any.
        break;
    default:
        return false;
    }
    return true;
}

static void apply(struct options *options, int option, const char *value)
{
    switch (option) {
    case JSON:
    case CSV:
        choose_format(options, option == JSON ? FORMAT_JSON : FORMAT_CSV);
        break;
    case HTML:
        options->as_page = true;
        break;
    case LINK:
        options->link = value;
        break;
    case DB:
    case CONFIG:
        *(option == DB ? &options->db : &options->config) = value;
        break;
    case FROM:
    case TO:
        *(option == FROM ? &options->from : &options->to) = offset_of(value);
        break;
    case 'L':
    case 'M':
        options->clusters = option == 'L' ? "all" : value;
        break;
    case FLAGS:
        choose_view(options, VIEW_FIX, NULL);
        options->as_flags = true;
        break;
    case FOR:
        if (!is_one_of(value, "snakemake nextflow"))
            refuse(value, "is not snakemake or nextflow");
        choose_view(options, VIEW_ROLLUP, NULL);
        options->workflow = value;
        break;
    case SICK_NODES:
        choose_view(options, VIEW_TOTALS, "node");
        options->shows_sick_nodes = true;
        break;
    case WATCH:
        options->watch_ms = WATCH_MS;
        if (value && (parse_duration(value, SECOND_MS, &options->watch_ms) < 0 ||
                      options->watch_ms < SECOND_MS))
            refuse(value, "is not a time of a second or more");
        break;
    case 'h':
    case 'V':
        fputs(option == 'h' ? help
                            : "jobeff-query " PACKAGE_VERSION ", built for Slurm " SLURM_RELEASE
                              "\n",
              stdout);
        exit(EXIT_FOUND);
    default:
        refuse(NULL, NULL);
    }
}

static void begin(struct options *options, struct arena *arena)
{
    *options = (struct options){.arena = arena, .filter = FILTER__INIT, .from = NAN, .to = NAN};
}

// Moves the ids from `jobs`, which holds struct wanted_job, into the options and their filter.
static void take_jobs(struct options *options, struct buffer *jobs)
{
    Filter *filter = &options->filter;

    options->job_count = jobs->size / sizeof *options->jobs;
    if (options->view != VIEW_COMPARE)
        options->job_count =
            job_ids_drop_repeats((struct wanted_job *)jobs->bytes, options->job_count);
    options->jobs = must(arena_array(options->arena, options->job_count, sizeof *options->jobs));
    filter->jobs = must(arena_array(options->arena, options->job_count, sizeof(void *)));
    for (; filter->n_jobs < options->job_count; filter->n_jobs++) {
        struct wanted_job *job = &options->jobs[filter->n_jobs];
        *job = ((const struct wanted_job *)jobs->bytes)[filter->n_jobs];
        filter->jobs[filter->n_jobs] = &job->id;
        if (job->step && options->view == VIEW_JOB && !options->columns && !options->parts)
            options->parts = PART_BIT(PART_STEPS);
    }
    buffer_free(jobs);
}

static void finish(struct options *options, struct buffer *jobs, bool has_filter, bool all_users)
{
    take_jobs(options, jobs);
    conditions_read(options);
    options_apply_defaults(options, has_filter, all_users);
    options_refuse_conflicts(options);
}

// An optional value counts only after "=". `rest` has the words that follow the option.
static void refuse_detached_value(int option, char *const *rest)
{
    static const char letters_of_names[] = "abcdefghijklmnopqrstuvwxyz,-";
    const char *next = strchr(rest[-1], '=') ? NULL : *rest;
    struct arena arena = {0};

    if (next && islower((unsigned char)*next) && !next[strspn(next, letters_of_names)])
        refuse(next, format_text("is not a job id; did you mean --%s=%s?",
                                 option == OF_PART + PART_PLOT ? "plot" : "rollup",
                                 format_name(&arena, next))
                         .chars);
}

// --flags takes a script as well as a job.
static void add_operand(struct options *options, const char *word, struct buffer *jobs)
{
    struct buffer tried = {0};

    if (options->view == VIEW_FIX && !options->script && access(word, F_OK) == 0 &&
        (job_ids_parse(options->arena, word, &tried) || batch_script_is_one(word)))
        options->script = word;
    else if (options->view == VIEW_FIX && job_ids_parse(options->arena, word, &tried))
        refuse(word, options->script
                         ? "is not a job id; the script comes first, as in --fix a.sh 123"
                         : "is neither a file nor a job id");
    else
        add_jobs(options->arena, word, jobs);
    buffer_free(&tried);
}

void options_parse(struct options *options, struct arena *arena, int argc, char **argv)
{
    struct buffer jobs = {0};
    bool has_filter = false, all_users = false;

    begin(options, arena);
    for (int option; (option = getopt_long(argc, argv, letters, known, NULL)) != -1;) {
        if (option == OF_PART + PART_PLOT || option == OF_VIEW + VIEW_ROLLUP)
            refuse_detached_value(option, argv + optind);
        if (option == 'j') {
            add_jobs(arena, optarg, &jobs);
        } else if (option == ME) {
            has_filter =
                filter_add(&options->filter, arena, 'u', format_text("%u", getuid()).chars);
        } else if (option == 'a' || add_condition(options, option, optarg) ||
                   filter_add(&options->filter, arena, option, optarg)) {
            has_filter = true;
            all_users |= option == 'a';
        } else if (option >= OF_VIEW && option < OF_PART) {
            choose_view(options, (enum view)(option - OF_VIEW), optarg);
        } else if (option >= OF_PART && option < JSON) {
            options->parts |= PART_BIT(option - OF_PART);
            options->plots = option == OF_PART + PART_PLOT ? optarg : options->plots;
        } else if (!apply_to_rows(options, option, optarg)) {
            apply(options, option, optarg);
        }
    }
    for (int i = optind; i < argc; i++)
        add_operand(options, argv[i], &jobs);
    finish(options, &jobs, has_filter, all_users);
}

// seff exits with 1 after its help and its version, and ignores options that it does not know.
void options_parse_as_seff(struct options *options, struct arena *arena, int argc, char **argv)
{
    struct buffer jobs = {0};
    bool wants_help = false;

    begin(options, arena);
    options->view = VIEW_SEFF;
    for (int option; (option = getopt(argc, argv, "hvdf:")) != -1;) {
        if (option == 'v') {
            puts("seff Version 2.1 (jobeff " PACKAGE_VERSION ")");
            exit(1);
        }
        wants_help |= option == 'h';
        options->seff_debug |= option == 'd';
    }
    if (wants_help || argc - optind != 1) {
        puts("Usage: seff [-h] [-v] [-d] JOBID\n"
             "  -h  this text\n"
             "  -v  the version\n"
             "  -d  also the raw figures\n"
             "This seff is jobeff's. For advice and more: jobeff-query JOBID");
        exit(1);
    }
    if (job_ids_parse(arena, argv[optind], &jobs) || jobs.size > sizeof(struct wanted_job)) {
        fputs("Job not found.\n", stderr);
        exit(2);
    }
    finish(options, &jobs, false, false);
}
