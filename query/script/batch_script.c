// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/script/batch_script.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/parse.h"
#include "query/base/die.h"
#include "query/script/spelling.h"

// Slurm takes 4 MiB, unless a site allows more.
#define SCRIPT_MAX_BYTES (64 * MIB)

#define DIRECTIVE "#SBATCH"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool has_interpreter(const char *text)
{
    return starts_with(text, "#!") || starts_with(text, BYTE_ORDER_MARK "#!");
}

bool batch_script_is_one(const char *path)
{
    struct stat file;
    char start[8] = "";
    int fd =
        stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool is_one = fd >= 0 && read(fd, start, sizeof start - 1) > 0 && has_interpreter(start);

    if (fd >= 0)
        close(fd);
    return is_one;
}

struct word {
    const char *start, *end;
};

// Quotes and backslashes work as in a shell, and a # starts a comment even within a word.
static struct word next_word(const char *at, const char *line_end)
{
    char quote = 0;

    while (at < line_end && isspace((unsigned char)*at))
        at++;
    struct word word = {at, at};
    for (; word.end < line_end; word.end++) {
        char c = *word.end;
        if (c == '\\' && word.end + 1 < line_end)
            word.end++;
        else if (quote ? c == quote : c == '"' || c == '\'')
            quote = (char)(quote ? 0 : c);
        else if (!quote && (c == '#' || isspace((unsigned char)c)))
            break;
    }
    return word;
}

static struct word unquoted(struct word word)
{
    bool is_quoted =
        word.end - word.start >= 2 && strchr("\"'", *word.start) && word.end[-1] == *word.start;

    return (struct word){word.start + is_quoted, word.end - is_quoted};
}

static const char *text_of(struct arena *arena, struct word word)
{
    return must(arena_printf(arena, "%.*s", (int)(word.end - word.start), word.start));
}

enum { NO_OPTION = OPT_COUNT, JOB_NAME };

// sbatch takes any start of a long name that no other option shares, so one that it took is clear.
static int option_of(const char *word, size_t length)
{
    int found = NO_OPTION;

    if (length >= 2 && word[0] == '-' && word[1] != '-') {
        for (int option = 0; option < OPT_COUNT; option++)
            found = slurm_options[option].letter == word[1] ? option : found;
        return word[1] == 'J' ? JOB_NAME : found;
    }
    if (length < strlen("--x") || !starts_with(word, "--"))
        return NO_OPTION;
    word += 2;
    length = MIN(length - 2, strcspn(word, "="));
    for (int option = OPT_COUNT; option-- > 0;)
        if (strncmp(slurm_options[option].name, word, length) == 0 &&
            (found == NO_OPTION || slurm_options[found].name[length]))
            found = option;
    return strncmp("job-name", word, length) == 0                       ? JOB_NAME
           : length > 5 && strncmp("tasks-per-node", word, length) == 0 ? OPT_NTASKS_PER_NODE
                                                                        : found;
}

static bool takes_next_word(int option)
{
    return option != OPT_EXCLUSIVE && option != OPT_OVERCOMMIT;
}

static void read_directives(struct batch_script *script, const char *line, const char *line_end,
                            struct buffer *directives)
{
    const char *text = script->text;
    const struct word first = next_word(line + strlen(DIRECTIVE), line_end);

    script->is_heterogeneous |= is_one_of(text_of(script->arena, first), "hetjob packjob");
    for (struct word word = first; word.end > word.start; word = next_word(word.end, line_end)) {
        int option = option_of(word.start, (size_t)(word.end - word.start));
        if (option == NO_OPTION)
            continue;
        const char *equals = memchr(word.start, '=', (size_t)(word.end - word.start));
        struct word value = {word.start[1] != '-' ? word.start + 2
                             : equals             ? equals + 1
                                                  : word.end,
                             word.end};
        if (value.start == value.end && !equals && takes_next_word(option))
            value = next_word(word.end, line_end);
        word.end = MAX(word.end, value.end > value.start ? value.end : word.end);
        value = unquoted(value);
        if (option == JOB_NAME) {
            script->job_name = text_of(script->arena, value);
            continue;
        }
        const struct word after = next_word(word.end, line_end);
        const struct directive directive = {(enum slurm_option)option,
                                            (size_t)(word.start - text),
                                            (size_t)(word.end - text),
                                            (size_t)(value.start - text),
                                            (size_t)(value.end - text),
                                            (size_t)(line - text),
                                            .is_alone = word.start == first.start &&
                                                        after.start == after.end,
                                            .value = text_of(script->arena, value)};
        MUST_APPEND(directives, directive);
    }
}

// sbatch looks no further than the first line that is neither empty nor a comment.
static void read_header(struct batch_script *script)
{
    const char *end = script->text + script->size, *next;
    struct buffer directives = {0};

    for (const char *line = script->text; line < end; line = next) {
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        next = line_end ? line_end + 1 : end;
        bool is_directive = starts_with(line, DIRECTIVE);
        if (is_directive)
            read_directives(script, line, line_end ? line_end : end, &directives);
        if (is_directive || line == script->text)
            script->header_end = (size_t)(next - script->text);
        else if (!strchr("#\n", line[strspn(line, " \t\r\v\f")]))
            break;
    }
    script->count = directives.size / sizeof *script->directives;
    script->directives =
        must(arena_array(script->arena, script->count, sizeof *script->directives));
    if (script->count > 0)
        memcpy(script->directives, directives.bytes, directives.size);
    buffer_free(&directives);
}

// After a "<<", lines may be those of another script that this one writes.
static void find_stray_lines(struct batch_script *script)
{
    char *copy = must(arena_strdup(script->arena, script->text)), *rest = copy;

    for (size_t number = 1; rest; number++) {
        const char *line = strsep(&rest, "\n");
        if (*line != '#' && strstr(line, "<<"))
            break;
        script->has_foreign_lines |=
            (starts_with(line, "#PBS") && strstr(line, "-l")) || starts_with(line, "#BSUB");
        if (!script->ignored_line && (size_t)(line - copy) >= script->header_end &&
            starts_with(line + strspn(line, " \t"), DIRECTIVE))
            script->ignored_line = number;
    }
    script->has_foreign_lines &= !strstr(script->text, "--ignore-pbs");
}

int batch_script_read(struct arena *arena, const char *path, struct batch_script *script,
                      struct failure *failure)
{
    FILE *file = fopen(path, "re");
    struct buffer bytes = {0};
    struct stat facts;
    char piece[64 * KIB];

    for (size_t size; file && bytes.size <= SCRIPT_MAX_BYTES &&
                      (size = fread(piece, 1, sizeof piece, file)) > 0;)
        must_succeed(buffer_append(&bytes, piece, size));
    int status =
        !file || ferror(file)           ? FAIL(failure, "cannot be read: %m")
        : bytes.size > SCRIPT_MAX_BYTES ? FAIL(failure, "has over 64 MiB, and is no batch script")
        : bytes.size == 0
            ? FAIL(failure, "is empty; a shell empties the file after > before anything reads it")
            : 0;
    // A pipe has no past.
    bool has_time = file && fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode);
    if (file)
        fclose(file);
    if (status == 0) {
        *script = (struct batch_script){
            arena, memcpy(must(arena_array(arena, bytes.size + 1, 1)), bytes.bytes, bytes.size),
            bytes.size, .edit_time = has_time ? (double)facts.st_mtime : NAN, .added = ""};
        status = has_interpreter(script->text)
                     ? 0
                     : FAIL(failure, "is no batch script, as it does not start with #!");
    }
    buffer_free(&bytes);
    if (status == 0) {
        read_header(script);
        find_stray_lines(script);
    }
    return status;
}

struct directive *batch_script_find(const struct batch_script *script, enum slurm_option option)
{
    for (size_t i = script->count; i-- > 0;)
        if (script->directives[i].option == option && !script->directives[i].is_gone)
            return &script->directives[i];
    return NULL;
}

struct directive *batch_script_counterpart(const struct batch_script *script,
                                           enum slurm_option option)
{
    struct directive *found = batch_script_find(script, option);

    for (enum slurm_option other = OPT_MEM;
         !found && option_is_memory(option) && option_is_memory(other); other++)
        found = batch_script_find(script, other);
    return found;
}

static const char *line_ending(const struct batch_script *script)
{
    const char *first = strchr(script->text, '\n');

    return first && first[-1] == '\r' ? "\r\n" : "\n";
}

// An earlier mention would count again.
static void remove_option(struct batch_script *script, enum slurm_option option)
{
    for (struct directive *each; (each = batch_script_find(script, option));)
        each->is_gone = true;
}

bool batch_script_apply(struct batch_script *script, const struct change *change,
                        struct rewrite *rewrite)
{
    struct arena *arena = script->arena;
    const char *text = script->text, *new = must(arena_strdup(arena, change->new.chars));
    const char *value = strchr(new, '=') ? strchr(new, '=') + 1 : "";
    int option = option_of(new, strlen(new));
    struct directive *old = batch_script_counterpart(script, change->option);

    old = old || option == NO_OPTION ? old : batch_script_find(script, (enum slurm_option)option);
    *rewrite = (struct rewrite){"", new, "", value, change->option};
    if (!old) {
        if (*new)
            script->added = must(arena_printf(arena, "%s" DIRECTIVE " %s%s", script->added, new,
                                              line_ending(script)));
        return *new;
    }
    rewrite->old = text_of(arena, (struct word){text + old->start, text + old->end});
    rewrite->old_value = old->value;
    if (option == (int)old->option) {
        if (values_agree(old->option, old->value, value))
            return false;
        rewrite->new = old->replacement =
            must(arena_printf(arena, "%.*s%s%.*s", (int)(old->value_start - old->start),
                              text + old->start, respell(old->option, value, old->value).chars,
                              (int)(old->end - old->value_end), text + old->value_end));
        return true;
    }
    remove_option(script, old->option);
    old->is_gone = !*new;
    old->replacement = new;
    old->option = *new ? (enum slurm_option)option : old->option;
    return true;
}

void batch_script_write(const struct batch_script *script, FILE *out)
{
    const char *text = script->text;
    size_t done = 0;

    for (const struct directive *each = script->directives;
         each < script->directives + script->count; each++) {
        if (!each->is_gone && !each->replacement)
            continue;
        // A line with nothing left becomes a comment, so that the others keep their numbers.
        bool comments_out = each->is_gone && each->is_alone;
        fwrite(text + done, 1, (comments_out ? each->line_start : each->start) - done, out);
        fputs(comments_out ? "#" : each->is_gone ? "" : each->replacement, out);
        done = comments_out ? each->line_start : each->end;
    }
    fwrite(text + done, 1, script->header_end - done, out);
    if (*script->added && text[script->header_end - 1] != '\n')
        fputs(line_ending(script), out);
    fputs(script->added, out);
    fwrite(text + script->header_end, 1, script->size - script->header_end, out);
}
