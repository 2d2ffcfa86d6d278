// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/programs/interpreters.h"

#include <string.h>

#include "common/util/parse.h"

struct interpreter {
    const char *names;     // without a version
    const char *endings;   // of its scripts; NULL if only an option can name one
    const char *naming;    // options whose value is the script
    const char *inline_by; // letters of options after which there is no script
    const char *valued;    // options that take the next word: letters, or without `endings` words
};

// clang-format off
static const struct interpreter interpreters[] = {
    {"python pypy platform-python", "py", "-m",   "cm", "WXQ"},
    {"sh bash dash zsh ksh tcsh csh", "sh bash", "", "cs", "oO"},
    {"perl",        "pl",         "",          "eE", "I"},
    {"ruby",        "rb",         "",          "e",  "CEIr"},
    {"node nodejs", "js mjs cjs ts", "",       "ep", "Cr"},
    {"julia",       "jl",         "",          "eEm", "CJLpt"},
    {"lua luajit",  "lua",        "",          "e",  "l"},
    {"php",         "php",        "-f",        "fr", "cd"},
    {"tclsh",       "tcl",        "",          "",   ""},
    {"octave octave-cli", "m",    "",          "",   "p"},
    {"dotnet",      "dll",        "",          "",   ""},
    {"R",           NULL,         "-f --file", "",   "-e -g"},
    {"java",        NULL,         "-jar",      "",   "-cp -classpath --class-path -p --module-path --add-opens --add-exports --add-modules"},
};
// clang-format on

static const struct interpreter *find(const char *name)
{
    char plain[32] = "";
    size_t length = strcspn(name, "0123456789");

    // A version, as in python3.11, perl5.36.0 or python3.13t.
    if (length >= sizeof plain || name[length + strspn(name + length, "0123456789.tmd")])
        return NULL;
    memcpy(plain, name, length);
    for (size_t i = 0; i < LENGTH(interpreters); i++)
        if (is_one_of(plain, interpreters[i].names))
            return &interpreters[i];
    return NULL;
}

bool is_interpreter(const char *name)
{
    return find(name) != NULL;
}

static bool has_ending(const char *word, const char *endings)
{
    const char *dot = strrchr(word, '.');

    return dot && dot[1] && is_one_of(dot + 1, endings);
}

static bool is_naming(const struct interpreter *interpreter, const char *option, size_t length)
{
    for (const char *list = interpreter->naming; *list; list += strspn(list, " ")) {
        size_t own = strcspn(list, " ");
        if (own == length && strncmp(list, option, length) == 0)
            return true;
        list += own;
    }
    return false;
}

// Whether the words after this option are the script's own. Python's -mNAME is such an option.
static bool ends_search(const struct interpreter *interpreter, const char *option)
{
    if (option[1] == '-')
        return is_one_of(option, "--args --eval --print") || strstr(option, "--eval=") == option ||
               strstr(option, "--print=") == option;
    if (is_naming(interpreter, option, strlen(option)))
        return false;
    const char *last = strpbrk(option, interpreter->valued);
    const char *found = strpbrk(option, interpreter->inline_by);
    return !option[1] || (found && (!last || found < last));
}

// A process that has rewritten its command line has blanks between the words.
static const char *base_name(const char *word)
{
    return *basename(word) && !strpbrk(basename(word), " \t\n") ? basename(word) : NULL;
}

enum word_role { IS_SCRIPT, IS_VALUE, IS_UNKNOWN };

// Of a word that is no option. `option` is the word before it, if that is one without a value.
static enum word_role role_of(const struct interpreter *interpreter, const char *option,
                              const char *word)
{
    if (!interpreter->endings)
        return option && is_one_of(option, interpreter->valued) ? IS_VALUE : IS_UNKNOWN;
    if (!option)
        return IS_SCRIPT;
    if (option[1] == '-')
        return !option[2] || has_ending(word, interpreter->endings) ? IS_SCRIPT : IS_UNKNOWN;
    // A letter that takes a value has the rest of its own word as that, if there is any.
    const char *letter = strpbrk(option, interpreter->valued);
    return letter && !letter[1] ? IS_VALUE : IS_SCRIPT;
}

const char *interpreter_script(const char *name, const char *words, size_t size)
{
    const struct interpreter *interpreter = find(name);
    const char *end = words + size, *option = NULL;

    for (const char *word = words + strnlen(words, size) + 1;
         interpreter && word < end && memchr(word, '\0', (size_t)(end - word));
         word += strlen(word) + 1) {
        const char *value = strchr(word, '=');
        if (option && is_naming(interpreter, option, strlen(option)))
            return base_name(word);
        if (value && is_naming(interpreter, word, (size_t)(value - word)))
            return base_name(value + 1);
        if (*word == '-' && ends_search(interpreter, word))
            return NULL;
        enum word_role role = *word == '-' ? IS_VALUE : role_of(interpreter, option, word);
        if (role != IS_VALUE)
            return role == IS_SCRIPT ? base_name(word) : NULL;
        option = *word == '-' && !value ? word : NULL;
    }
    return NULL;
}
