// SPDX-License-Identifier: GPL-2.0-or-later
// For Slurm's programs under a sanitizer. Slurm leaks at exit, and forks with threads running.

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtimes' names
#define OPTIONS(name, text)                                                                        \
    __attribute__((visibility("default"))) const char *name(void);                                 \
    const char *name(void)                                                                         \
    {                                                                                              \
        return "log_path=/var/log/sanitizer/report " text;                                         \
    }

OPTIONS(__asan_default_options, "detect_leaks=0 verify_asan_link_order=0 detect_odr_violation=0")
OPTIONS(__tsan_default_options,
        "exitcode=0 die_after_fork=0 report_thread_leaks=0 detect_deadlocks=0")
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
