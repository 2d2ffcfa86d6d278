// SPDX-License-Identifier: GPL-2.0-or-later
// The fuzz targets. They use the unit tests' scratch arena and folder, and their assertions.
#pragma once

#include "tests/unit/support.h"

// The input ends in a NUL that `size` does not count.
typedef void target_fn(const char *text, size_t size);

// texts.c
target_fn fuzz_node_list, fuzz_cpu_list, fuzz_numbers, fuzz_utf8, fuzz_job_ids, fuzz_dates,
    fuzz_environment_record;

// files.c
target_fn fuzz_settings, fuzz_slurm_conf, fuzz_proc, fuzz_cgroup_find, fuzz_cgroup;
void write_bytes(const char *path, const void *bytes, size_t size);

// messages.c
target_fn fuzz_messages;
void messages_write_seeds(const char *folder);

// Changes a few fields of an encoded Request. Returns its new size, or 0 if it cannot.
size_t messages_mutate(uint8_t *bytes, size_t size, size_t most);

// libFuzzer's, and so missing where gcc only checks that all this compiles.
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);
