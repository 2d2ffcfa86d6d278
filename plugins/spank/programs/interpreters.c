// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/programs/interpreters.h"

#include <string.h>

#include "common/util/parse.h"

// The lists are words with spaces between them, or else letters.
struct interpreter {
    const char *names;     // without a version
    const char *endings;   // of its scripts; NULL if only an option can name one
    const char *naming;    // options whose value is the script
    const char *valued;    // other options that take the next word
    const char *flags;     // letters of options that take no value
    const char *inline_by; // letters of options after which there is no script
};

// clang-format off
static const struct interpreter interpreters[] = {
    {"python pypy platform-python",   "py",      "-m", "-W -X -Q", "bBdEiIOPqsSuv", "cm"},
    {"sh bash dash zsh ksh tcsh csh", "sh bash", "",   "-o -O",    "aefhlmuvxBCE",  "cs"},
    {"perl",        "pl",            "",          "-I",                      "wWXtT", "eE"},
    {"ruby",        "rb",            "",          "-C -E -I -r",             "wv",    "e"},
    {"node nodejs", "js mjs cjs ts", "",          "-r --require --import --loader", "", "ep"},
    {"julia",       "jl",            "",          "-J -L -p -t --threads --procs --load", "iq", "eEm"},
    {"lua luajit",  "lua",           "",          "-l",                      "",      "e"},
    {"php",         "php",           "-f",        "-c -d",                   "",      "fr"},
    {"tclsh",       "tcl",           "",          "",                        "",      ""},
    {"octave octave-cli", "m",       "",          "-p",                      "fq",    ""},
    {"dotnet",      "dll",           "",          "",                        "",      ""},
    {"R",           NULL,            "-f --file", "-e -g",                   "",      ""},
    {"java",        NULL,            "-jar",
        "-cp -classpath --class-path -p --module-path --add-opens --add-exports --add-modules", "", ""},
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

// Unlike is_one_of, it tells -i from -I.
static bool is_listed(const char *list, const char *option, size_t length)
{
    for (; *list; list += strspn(list, " ")) {
        size_t own = strcspn(list, " ");
        if (own == length && strncmp(list, option, length) == 0)
            return true;
        list += own;
    }
    return false;
}

// The first letter of a short option that is no flag, as an option by itself. It is "-" if all are.
static const char *after_flags(const struct interpreter *interpreter, const char *option,
                               char own[3])
{
    const char *letter = option + 1 + strspn(option + 1, interpreter->flags);

    memcpy(own, (char[]){'-', *letter, '\0'}, 3);
    return letter;
}

// Whether the words after this option are the script's own. Python's -mNAME is such an option.
static bool ends_search(const struct interpreter *interpreter, const char *option)
{
    char own[3];

    if (option[1] == '-')
        return is_listed("--args --eval --print", option, strcspn(option, "="));
    after_flags(interpreter, option, own);
    return !option[1] ||
           (!is_listed(interpreter->naming, option, strlen(option)) &&
            !is_listed(interpreter->valued, own, 2) && strpbrk(option, interpreter->inline_by));
}

// A process that has rewritten its command line has blanks between the words.
static const char *base_name(const struct interpreter *interpreter, const char *word)
{
    const char *name = basename(word);

    return *name && (!strpbrk(name, " \t\n") ||
                     (interpreter->endings && has_ending(name, interpreter->endings)))
               ? name
               : NULL;
}

enum word_role { IS_SCRIPT, IS_VALUE, IS_UNKNOWN };

// Of a word that is no option. `option` is the word before it, if that is one without a value. To
// take the script for a value would make its first argument pass for the script.
static enum word_role role_of(const struct interpreter *interpreter, const char *option,
                              const char *word)
{
    char own[3];

    if (option && is_listed(interpreter->valued, option, strlen(option)))
        return IS_VALUE;
    if (!interpreter->endings)
        return IS_UNKNOWN;
    if (!option || strcmp(option, "--") == 0 || has_ending(word, interpreter->endings))
        return IS_SCRIPT;

    const char *letter = after_flags(interpreter, option, own);
    if (!*letter)
        return IS_SCRIPT;
    return !is_listed(interpreter->valued, own, 2) ? IS_UNKNOWN : letter[1] ? IS_SCRIPT : IS_VALUE;
}

const char *interpreter_script(const char *name, const char *words, size_t size)
{
    const struct interpreter *interpreter = find(name);
    const char *end = words + size, *option = NULL;

    for (const char *word = words + strnlen(words, size) + 1;
         interpreter && word < end && memchr(word, '\0', (size_t)(end - word));
         word += strlen(word) + 1) {
        const char *value = strchr(word, '=');
        bool is_option = *word == '-' || *word == '+';
        if (option && is_listed(interpreter->naming, option, strlen(option)))
            return base_name(interpreter, word);
        if (value && is_listed(interpreter->naming, word, (size_t)(value - word)))
            return base_name(interpreter, value + 1);
        if (is_option && ends_search(interpreter, word))
            return NULL;
        enum word_role role = is_option ? IS_VALUE : role_of(interpreter, option, word);
        if (role != IS_VALUE)
            return role == IS_SCRIPT ? base_name(interpreter, word) : NULL;
        option = is_option && !value ? word : NULL;
    }
    return NULL;
}
