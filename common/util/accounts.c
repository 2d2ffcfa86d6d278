// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/accounts.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

#include "common/util/parse.h"

#define USER_ENTRY_BYTES (16 * KIB)
#define GROUP_ENTRY_MAX_BYTES (16 * MIB) // an entry lists all the group's members

static const struct passwd *find_user(struct arena *arena, const char *name, uid_t uid)
{
    struct passwd *entry = arena_array(arena, 1, sizeof *entry), *found = NULL;
    char *strings = arena_array(arena, USER_ENTRY_BYTES, 1);

    if (entry && strings && name)
        getpwnam_r(name, entry, strings, USER_ENTRY_BYTES, &found);
    else if (entry && strings)
        getpwuid_r(uid, entry, strings, USER_ENTRY_BYTES, &found);
    return found;
}

static const struct group *find_group(struct arena *arena, const char *name, gid_t gid)
{
    struct group *entry = arena_array(arena, 1, sizeof *entry), *found = NULL;
    int status = ERANGE;

    for (size_t size = 4 * KIB; status == ERANGE && size <= GROUP_ENTRY_MAX_BYTES; size *= 8) {
        char *strings = arena_array(arena, size, 1);
        if (!entry || !strings)
            return NULL;
        status = name ? getgrnam_r(name, entry, strings, size, &found)
                      : getgrgid_r(gid, entry, strings, size, &found);
    }
    return found;
}

char *user_name(struct arena *arena, uid_t uid)
{
    struct arena scratch = {0};
    const struct passwd *user = find_user(&scratch, NULL, uid);
    char *name = user ? arena_strdup(arena, user->pw_name) : NULL;
    arena_free(&scratch);
    return name;
}

char *group_name(struct arena *arena, gid_t gid)
{
    struct arena scratch = {0};
    const struct group *group = find_group(&scratch, NULL, gid);
    char *name = group ? arena_strdup(arena, group->gr_name) : NULL;
    arena_free(&scratch);
    return name;
}

int user_id(const char *name, uid_t *uid)
{
    struct arena scratch = {0};
    const struct passwd *user = find_user(&scratch, name, 0);
    int status = 0;

    if (user)
        *uid = user->pw_uid;
    else
        status = parse_uint32(name, uid);
    arena_free(&scratch);
    return status;
}

int group_id(const char *name, gid_t *gid)
{
    struct arena scratch = {0};
    const struct group *group = find_group(&scratch, name, 0);
    int status = 0;

    if (group)
        *gid = group->gr_gid;
    else
        status = parse_uint32(name, gid);
    arena_free(&scratch);
    return status;
}

static gid_t *groups_of(struct arena *arena, const struct passwd *user, int *count)
{
    gid_t none;

    *count = 0;
    getgrouplist(user->pw_name, user->pw_gid, &none, count);
    gid_t *groups = arena_array(arena, (size_t)*count, sizeof *groups);
    if (!groups || getgrouplist(user->pw_name, user->pw_gid, groups, count) < 0)
        *count = 0;
    return groups;
}

char **user_group_names(struct arena *arena, uid_t uid)
{
    const struct passwd *user = find_user(arena, NULL, uid);
    int count = 0;
    const gid_t *groups = user ? groups_of(arena, user, &count) : NULL;
    char **names = groups ? arena_array(arena, (size_t)count + 1, sizeof *names) : NULL;

    for (int i = 0, known = 0; names && i < count; i++)
        if ((names[known] = group_name(arena, groups[i])))
            known++;
    return names;
}

static bool is_member(struct arena *arena, const struct passwd *user, gid_t gid)
{
    int count;
    const gid_t *groups = groups_of(arena, user, &count);

    for (int i = 0; i < count; i++)
        if (groups[i] == gid)
            return true;
    return false;
}

bool user_in_group(uid_t uid, const char *group)
{
    struct arena scratch = {0};
    const struct passwd *user = find_user(&scratch, NULL, uid);
    const struct group *entry = find_group(&scratch, group, 0);
    bool member = user && entry && is_member(&scratch, user, entry->gr_gid);
    arena_free(&scratch);
    return member;
}
