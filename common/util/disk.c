// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/disk.h"

#include <sys/statfs.h>

#define RESERVE_DIVISOR 20
#define RESERVE_MIN_BYTES ((uint64_t)32 * MIB)
#define RESERVE_MAX_BYTES ((uint64_t)2048 * MIB)
#define RESERVE_FILES 256

enum room disk_room(const char *path, uint64_t reusable_bytes)
{
    struct statfs disk;

    if (statfs(path, &disk) < 0 || disk.f_blocks == 0)
        return ROOM_FOR_ALL;
    uint64_t size = (uint64_t)disk.f_bsize * disk.f_blocks,
             spare = (uint64_t)disk.f_bsize * disk.f_bavail;
    uint64_t reserve = MIN(MAX(size / RESERVE_DIVISOR, RESERVE_MIN_BYTES), RESERVE_MAX_BYTES);

    // Even a write into free pages goes through a log.
    if (spare < reserve / 4 || (disk.f_files > 0 && disk.f_ffree < RESERVE_FILES))
        return ROOM_FOR_NOTHING;
    spare += reusable_bytes;
    return spare < reserve / 2 ? ROOM_FOR_NOTHING
           : spare < reserve   ? ROOM_FOR_SUMMARIES
                               : ROOM_FOR_ALL;
}

const char *disk_shared_kind(const char *path)
{
    static const struct {
        uint32_t magic;
        const char *name;
    } kinds[] = {
        {0x6969, "NFS"},        {0x517b, "SMB"},        {0xff534d42, "SMB"},
        {0xfe534d42, "SMB"},    {0x0bd00bd0, "Lustre"}, {0x47504653, "GPFS"},
        {0x19830326, "BeeGFS"}, {0x00c36400, "CephFS"}, {0xaad7aaea, "PanFS"},
        {0x18031977, "WekaFS"}, {0x5346414f, "AFS"},    {0x6b414653, "AFS"},
        {0x01021997, "9P"},     {0x01161970, "GFS2"},   {0x7461636f, "OCFS2"},
        {0x65735546, "FUSE"},
    };
    struct statfs disk;

    if (statfs(path, &disk) < 0)
        return NULL;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (kinds[i].magic == (uint32_t)disk.f_type)
            return kinds[i].name;
    return NULL;
}
