// SPDX-License-Identifier: GPL-2.0-or-later
#include "plugins/spank/programs/libraries.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

// The reference BLAS has under 1 MiB of code, and older linkers leave a gap of 2 MiB after it.
// Tuned ones that go by its name are larger, or lie in a folder that is named after them.
#define REFERENCE_BLAS_BYTES_MAX (3 * MIB)

// The first row with a pattern that matches counts. Python's wheels put a hash after a hyphen.
// clang-format off
static const struct {
    enum code_kind kind;
    enum library_role role;
    const char *patterns[24];
} table[] = {
    {CODE_MPI, ROLE_OWN, {"libmpi[._-]*", "libmpich*", "libmpifort*", "libmpicxx*", "libmvapich*",
        "libimpi*"}},
    {CODE_OTHER, ROLE_MPI_HELPER, {"libopen-pal*", "libopen-rte*", "mca_*", "libmca_*", "libpmi*",
        "libevent*", "libuc[cmpst][._-]*", "libhcoll*", "libsharp*", "libfabric*", "lib*-fi.so*",
        "libpsm*", "libibverbs*", "libmlx[45]*", "libefa[.-]*", "libcxi*", "libxpmem*", "libugni*"}},
    {CODE_OPENMP, ROLE_OWN, {"libgomp[.-]*", "libomp[.-]*", "libiomp5*", "libnvomp*", "libcraymp*"}},
    {CODE_GPU, ROLE_OWN, {"libcuda.*", "libcudart*", "libnccl*", "libnvidia-opencl*", "libamdhip64*",
        "libhsa-runtime64*", "librccl*", "libze_intel_gpu*"}},
    {CODE_REFERENCE_BLAS, ROLE_OWN, {"libblas.so*", "libblas64.so*", "libRblas.so*",
        "libflexiblas_netlib.so*"}},
    {CODE_OTHER, ROLE_SYSTEM, {"libc.so*", "libc-2*", "libpthread[.-]*", "librt[.-]*", "ld-*",
        "(vdso)"}},
};
// clang-format on

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

// The kernel gives some memory a path although it is no file's.
static bool is_file(const char *path)
{
    return path[0] == '/' && path[1] != '/' && !starts_with(path, "/memfd:") &&
           !starts_with(path, "/dev/zero") && !starts_with(path, "/anon_hugepage") &&
           !starts_with(path, "/SYSV");
}

static bool is_tuned_blas(const char *path, uint64_t bytes)
{
    return bytes > REFERENCE_BLAS_BYTES_MAX || strcasestr(path, "openblas") ||
           strcasestr(path, "/atlas") || strcasestr(path, "/blis");
}

static void classify(struct library *library)
{
    for (size_t row = 0; row < LENGTH(table); row++) {
        for (const char *const *pattern = table[row].patterns; *pattern; pattern++) {
            if (fnmatch(*pattern, library->name, 0) == 0) {
                library->kind = (uint8_t)table[row].kind;
                library->role = (uint8_t)table[row].role;
                return;
            }
        }
    }
}

struct library library_at(const char *path, uint64_t bytes)
{
    struct library library = {CODE_OTHER, ROLE_OWN, ""};
    const char *name = strcmp(path, "[vdso]") == 0 ? "(vdso)" : is_file(path) ? basename(path) : "";
    const char *end = strstr(name, " (deleted)");

    snprintf(library.name, sizeof library.name, "%.*s", end ? (int)(end - name) : -1, name);
    classify(&library);
    if (library.kind == CODE_REFERENCE_BLAS && is_tuned_blas(path, bytes))
        library.kind = CODE_OTHER;
    return library;
}
