// SPDX-License-Identifier: GPL-2.0-or-later
// The line that stands for an array's tasks in the page of a list.
#include <ctype.h>
#include <stdlib.h>

#include "query/base/die.h"
#include "query/views/list_page.h"

#define ENDINGS_NAMED 3

static int compare_arrays(const struct listed_run *a, const struct listed_run *b)
{
    const char *left = a->extras[CLUSTER].text, *right = b->extras[CLUSTER].text;
    int order = COMPARE(a->extras[ARRAY_ID].number, b->extras[ARRAY_ID].number);

    order = order ? order : COMPARE(a->extras[OWNER_ID].number, b->extras[OWNER_ID].number);
    return order ? order : strcmp(left ? left : "", right ? right : "");
}

static int by_task(const void *left, const void *right)
{
    const struct listed_run *a = *(void *const *)left, *b = *(void *const *)right;
    int order = compare_arrays(a, b);

    order = order ? order : COMPARE(a->extras[TASK_ID].number, b->extras[TASK_ID].number);
    return order ? order : COMPARE(a, b);
}

// The runs are those of one array, in the order of by_task.
static void fold(struct arena *arena, struct listed_run *const *runs, size_t count)
{
    struct listed_array *array = must(arena_array(arena, 1, sizeof *array));

    *array =
        (struct listed_array){must(arena_printf(arena, "%.0f", runs[0]->extras[ARRAY_ID].number)),
                              runs[0],
                              must(arena_array(arena, count, sizeof(void *))),
                              0,
                              runs,
                              count};
    for (size_t i = 0; i < count; i++) {
        array->first = MIN(array->first, runs[i]);
        if (i == 0 || runs[i]->extras[TASK_ID].number != runs[i - 1]->extras[TASK_ID].number)
            array->tasks[array->count++] = runs[i];
    }
    for (size_t i = 0; array->count > 1 && i < count; i++)
        runs[i]->array = array;
}

void fold_arrays(struct arena *arena, struct listed_run *runs, size_t count)
{
    struct listed_run **tasks = must(arena_array(arena, count, sizeof(void *)));
    size_t task_count = 0;

    for (struct listed_run *run = runs; run < runs + count; run++)
        if (!isnan(run->extras[ARRAY_ID].number + run->extras[TASK_ID].number))
            tasks[task_count++] = run;
    qsort(tasks, task_count, sizeof(void *), by_task);
    for (size_t first = 0, next = 0; first < task_count; first = next) {
        while (next < task_count && compare_arrays(tasks[first], tasks[next]) == 0)
            next++;
        fold(arena, tasks + first, next - first);
    }
}

static const char *ending_of(const struct glance *glance)
{
    return glance->cause ? glance->cause : glance->state;
}

static int worst_ending_first(const void *left, const void *right)
{
    const struct glance *a = left, *b = right;
    int order = COMPARE(b->tone, a->tone);

    order = order ? order : COMPARE(b->ran_out_of_memory, a->ran_out_of_memory);
    return order ? order : strcmp(ending_of(a), ending_of(b));
}

// Such as "2 out of memory; 47 completed", of glances in that order.
static const char *count_endings(struct arena *arena, const struct glance *glances, size_t count)
{
    char *text = NULL;

    for (size_t first = 0, next = 0, kinds = 0; first < count; first = next) {
        bool is_rest = kinds++ == ENDINGS_NAMED;
        while (next < count &&
               (is_rest || worst_ending_first(glances + first, glances + next) == 0))
            next++;
        char *ending = must(arena_strdup(arena, is_rest ? "more" : ending_of(&glances[first])));
        for (char *letter = ending; !glances[first].cause && *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        // "1 exit code 3" would not read well.
        bool is_noun =
            !is_rest && glances[first].cause && strncmp(ending, "out ", strlen("out ")) != 0;
        text = must(arena_printf(arena, "%s%s%zu %s%s", text ? text : "", text ? "; " : "",
                                 next - first, is_noun ? "with " : "", ending));
    }
    return text;
}

static const char *badge_of(const struct glance *glance)
{
    return glance->tone == TONE_BAD ? "FAILED" : glance->state;
}

static struct page_cell state_cell(struct arena *arena, const struct listed_array *array)
{
    struct glance *glances = must(arena_array(arena, array->count, sizeof *glances));
    size_t alike = 0;

    for (size_t i = 0; i < array->count; i++)
        glances[i] = array->tasks[i]->glance;
    qsort(glances, array->count, sizeof *glances, worst_ending_first);
    for (size_t i = 0; i < array->count; i++)
        alike += strcmp(badge_of(&glances[i]), badge_of(glances)) == 0;

    const char *badge = format_name(arena, badge_of(glances));
    bool is_plain = alike == array->count && glances->tone != TONE_BAD;
    return (struct page_cell){
        alike == array->count
            ? badge
            : must(arena_printf(arena, "%zu of %zu %s", alike, array->count, badge)),
        is_plain ? NULL : count_endings(arena, glances, array->count), .order = glances->tone,
        .tone = glances->tone, .is_badge = true};
}

static struct page_cell worst_note_cell(struct arena *arena, const struct column *column,
                                        const struct listed_array *array)
{
    struct glance worst = {.note = RULE_COUNT};
    size_t count = 0;

    for (size_t i = 0; i < array->count; i++)
        worst.note = MIN(worst.note, array->tasks[i]->glance.note);
    for (size_t i = 0; i < array->count; i++)
        count += array->tasks[i]->glance.note == worst.note;

    struct page_cell cell = run_cell(arena, column, (struct cell){NULL, NAN}, &worst);
    if (worst.note != RULE_COUNT)
        cell.detail = must(arena_printf(arena, "in %s", format_count((double)count, "task").chars));
    return cell;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

// The first date of any attempt, or the median of another figure among the tasks that have it.
static double typical_number(struct arena *arena, const struct column *column, size_t index,
                             const struct listed_array *array)
{
    double *numbers = must(arena_array(arena, array->count, sizeof *numbers)), first = NAN;
    size_t count = 0;

    for (size_t i = 0; i < array->run_count; i++)
        first = fmin(first, array->runs[i]->cells[index].number);
    if (column->style == AS_DATE)
        return first;
    for (size_t i = 0; i < array->count; i++)
        if (!isnan(array->tasks[i]->cells[index].number))
            numbers[count++] = array->tasks[i]->cells[index].number;
    if (count == 0)
        return NAN;
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

// Such as "2 of 20 tasks, 1 requeued".
static const char *count_tasks(struct arena *arena, const struct listed_array *array)
{
    double submitted = (double)array->count;
    size_t requeued = 0;

    for (size_t i = 0; i < array->count; i++) {
        submitted = fmax(submitted, array->tasks[i]->extras[TASK_COUNT].number);
        requeued += array->tasks[i]->glance.attempt > 1;
    }
    return must(arena_printf(
        arena, "%s%.0f tasks%s",
        submitted > (double)array->count ? format_text("%zu of ", array->count).chars : "",
        submitted, requeued > 0 ? format_text(", %zu requeued", requeued).chars : ""));
}

struct page_cell array_cell(struct arena *arena, const struct column *column, size_t index,
                            const struct listed_array *array)
{
    struct cell cell = array->first->cells[index];

    if (column_is(column, "state"))
        return state_cell(arena, array);
    if (column_is(column, "notes"))
        return worst_note_cell(arena, column, array);
    if (column_is(column, "job"))
        cell.text = array->id;
    else if (column->style >= AS_DATE)
        cell.number = typical_number(arena, column, index, array);

    struct page_cell shown = run_cell(arena, column, cell, &(struct glance){.note = RULE_COUNT});
    if (column_is(column, "job"))
        shown.detail = count_tasks(arena, array);
    return shown;
}
