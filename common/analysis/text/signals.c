// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/analysis/text/signals.h"

#include <signal.h>

#include "common/analysis/summary/numbers.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static const struct {
    const char *words;
    bool is_crash;
} signals[] = {
    [SIGILL] = {"an illegal instruction", true},
    [SIGTRAP] = {"a trap", true},
    [SIGABRT] = {"an abort", true},
    [SIGBUS] = {"a bus error", true},
    [SIGFPE] = {"an arithmetic error", true},
    [SIGSEGV] = {"a segmentation fault", true},
    [SIGSYS] = {"a forbidden system call", true},
    [SIGHUP] = {"a hang-up", false},
    [SIGINT] = {"an interrupt", false},
    [SIGQUIT] = {"a request to quit", false},
    [SIGKILL] = {"a kill", false},
    [SIGUSR1] = {"the user signal USR1", false},
    [SIGUSR2] = {"the user signal USR2", false},
    [SIGPIPE] = {"a broken pipe", false},
    [SIGALRM] = {"a timer that ran out", false},
    [SIGTERM] = {"a request to stop", false},
    [SIGXCPU] = {"the CPU time limit of ulimit", false},
    [SIGXFSZ] = {"the file size limit of ulimit", false},
};

bool signal_is_crash(int signal)
{
    return (size_t)signal < LENGTH(signals) && signals[signal].is_crash;
}

struct text format_status(double exit_code, double signal)
{
    size_t ending = (size_t)ending_signal(exit_code, signal);
    const char *words = exit_code == EXIT_CANNOT_RUN  ? "a command could not be run"
                        : exit_code == EXIT_NOT_FOUND ? "a command was not found"
                        : ending < LENGTH(signals)    ? signals[ending].words
                                                      : NULL;

    return format_text("%s %.0f%s%s", signal > 0 ? "signal" : "exit code",
                       signal > 0 ? signal : exit_code, words ? ": " : "", words ? words : "");
}
