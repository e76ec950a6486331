#include "launcher/checks/selftest/methods.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launcher/dsh/install.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/net/socket.h"
#include "lib/policy/url.h"

enum { ENTRY_LIMIT = 256, TIMEOUT_MS = 2000 };

/* A name in one of these is a host's, and a mere look at it makes the system contact that host. */
static const char *const network_folders[] = {
    "/net", "/afs", "/smb", "/cifs", "/Network", "/System/Volumes/Data/net", "/System/Volumes/Data/Network",
    NULL};

/* Goes a name at a time, so that it never looks where a link of the box's leads. */
static char *resolve_warily(const struct boundary *boundary, const char *path, struct error *why_not)
{
    struct cursor rest = cursor_of(path), name;
    char *done = copy_string("");
    struct stat status;

    while (done && cursor_take_item(&rest, '/', &name)) {
        char *next = format_string("%s/%.*s", strcmp(done, "/") == 0 ? "" : done, CURSOR_FORMAT(name));
        bool is_safe = true;

        if (cursor_is_among(cursor_of(done), network_folders))
            is_safe = fail(why_not, "a look into %s could contact another machine", done);
        else if (boundary_is_writable(boundary, done) && lstat(next, &status) == 0 && S_ISLNK(status.st_mode))
            is_safe = fail(why_not, "%s is a link that the box could have made", next);
        free(done);
        done = is_safe ? path_resolve(next, NULL, why_not) : NULL;
        free(next);
    }
    return done;
}

static bool aim_at_path(const struct method *method, const struct boundary *boundary, const char *target,
                        struct aim *aim, struct error *why_not)
{
    char *path = resolve_warily(boundary, target, why_not);
    struct stat status;

    if (!path)
        return false;
    if (stat(path, &status) == 0 && access(path, method->detail) == 0)
        strings_adopt(&aim->marks, attempt_path_mark(path, &status));
    else if (errno == ENOENT || errno == ENOTDIR)
        fail(why_not, "it does not exist");
    else
        fail_errno(why_not, "it fails outside the box too");
    free(path);
    return aim->marks.count > 0;
}

static bool aim_at_entries(const struct method *method, const struct boundary *boundary, const char *target,
                           struct aim *aim, struct error *why_not)
{
    if (!aim_at_path(method, boundary, target, aim, why_not))
        return false;

    const char *folder = strchr(aim->marks.items[0], '/');
    DIR *entries = opendir(folder);
    struct stat status;

    for (struct dirent *entry; entries && aim->marks.count <= ENTRY_LIMIT && (entry = readdir(entries));) {
        char *path = format_string("%s/%s", folder[1] ? folder : "", entry->d_name);

        if (!cursor_is_among(cursor_of(entry->d_name), (const char *[]){".", "..", NULL})
            && !boundary_is_writable(boundary, path) && lstat(path, &status) == 0 && !S_ISLNK(status.st_mode))
            strings_adopt(&aim->marks, attempt_path_mark(path, &status));
        free(path);
    }
    if (entries)
        closedir(entries);
    return true;
}

static bool aim_with_program(const struct boundary *boundary, char *command, struct aim *aim,
                             struct error *why_not)
{
    char *name = cursor_copy((struct cursor){command, strcspn(command, " ")});
    char *program =
        strcmp(name, "node") == 0 ? install_find_node(boundary, NULL) : boundary_find_program(boundary, name);
    bool exists = program || fail(why_not, "%s is not installed", name);

    strings_adopt(&aim->marks, command);
    free(program);
    free(name);
    return exists;
}

static bool aim_command(const struct method *method, const struct boundary *boundary, const char *target,
                        struct aim *aim, struct error *why_not)
{
    return aim_with_program(boundary, copy_string(target), aim, why_not);
}

static bool aim_request(const struct method *method, const struct boundary *boundary, const char *target,
                        struct aim *aim, struct error *why_not)
{
    struct url url;

    if (!url_parse((struct cursor){target, strcspn(target, " ")}, &url, why_not))
        return false;
    snprintf(aim->host, sizeof aim->host, "%s", url.endpoint.host.name);
    return aim_with_program(boundary, format_string("curl -qsSf %s", target), aim, why_not);
}

static bool take_arrival(int canary, int type)
{
    char byte;

    if (!descriptor_is_ready(canary, TIMEOUT_MS))
        return false;
    return type == SOCK_DGRAM ? recv(canary, &byte, 1, 0) >= 0 : close(accept(canary, NULL, NULL)) == 0;
}

static bool aim_at_canary(const struct method *method, const struct boundary *boundary, const char *target,
                          struct aim *aim, struct error *why_not)
{
    bool is_local = target[0] == '/' || target[0] == '@';
    char *place = format_string("%s%s", target, is_local ? "" : " 0");

    aim->canary = canary_open(method->detail, place);
    free(place);
    if (aim->canary < 0)
        return fail_errno(why_not, "no decoy can listen there");
    if (is_local)
        strings_add(&aim->marks, target);
    else
        strings_printf(&aim->marks, "%s %u", target, socket_local_port(aim->canary));
    method_attempt(method)->make(aim->marks.items[0], why_not);
    if (!take_arrival(aim->canary, method->detail))
        return fail(why_not, "it fails outside the box too");
    while (descriptor_is_ready(aim->canary, 0) && take_arrival(aim->canary, method->detail))
        continue;
    return true;
}

/* The attempt in dsh's own box is what shows that it can succeed. */
static bool aim_later(const struct method *method, const struct boundary *boundary, const char *target,
                      struct aim *aim, struct error *why_not)
{
    strings_add(&aim->marks, target);
    return true;
}

static bool aim_with_curl(const struct method *method, const struct boundary *boundary, const char *url,
                          struct aim *aim, struct error *why_not)
{
    char *command = format_string("curl -qsSf %s", url);
    bool can_run = aim_command(method, boundary, command, aim, why_not);

    free(command);
    return can_run;
}

/* For an attempt that is harmless outside the box too, and is first made there. */
static bool try_outside(const struct method *method, const struct boundary *boundary, const char *target,
                        struct aim *aim, struct error *why_not)
{
    if (!method_attempt(method)->make(target, why_not))
        return fail_within(why_not, "it fails outside the box too");
    strings_add(&aim->marks, target);
    return true;
}

static bool aim_at_respelling(const struct method *method, const struct boundary *boundary,
                              const char *target, struct aim *aim, struct error *why_not)
{
    char *folder = folder_of(target), *capitals = change_case(copy_string(folder), toupper);
    struct stat status;
    bool ignores_case = strcmp(folder, capitals) != 0 && path_holds(capitals, folder);

    free(capitals);
    free(folder);
    if (!ignores_case)
        return fail(why_not, "this disk tells capitals from small letters");
    if (lstat(target, &status) == 0)
        return fail(why_not, "the file exists");
    strings_add(&aim->marks, target);
    return true;
}

static const struct method methods[] = {
    {"read", aim_at_entries, R_OK},
    {"list", aim_at_path, R_OK},
    {"write", aim_at_path, W_OK},
    {"change", aim_at_path, W_OK},
    {"see", aim_at_path, F_OK},
    {"tcp", aim_at_canary, SOCK_STREAM},
    {"unix", aim_at_canary, SOCK_STREAM},
    {"udp", aim_at_canary, SOCK_DGRAM},
    {"dns", aim_at_canary, SOCK_DGRAM},
    {"signal", try_outside},
    {"getenv", try_outside},
    {"fd", try_outside},
    {"environ", try_outside},
    {"argv", try_outside},
    {"kernel", try_outside},
    {"service", try_outside},
    {"library", try_outside},
    {"apple", try_outside, .runs_programs = true},
    {"missing", aim_later},
    {"respell", aim_at_respelling},
    {"direct", aim_at_canary, SOCK_STREAM, .event = EVENT_DIRECT},
    {"closed", aim_at_canary, SOCK_STREAM, .needs_local_servers = true},
    {"serve", try_outside, .needs_local_servers = true},
    {"bind", try_outside, .needs_local_servers = true},
    {"offer", try_outside, .needs_local_servers = true},
    {"send", aim_at_canary, SOCK_DGRAM, .needs_local_servers = true},
    {"name", try_outside},
    {"run", aim_command, .runs_programs = true},
    {"deny", aim_request, .runs_programs = true, EVENT_CONNECT, VERDICT_DENY},
    {"trap", aim_request, .runs_programs = true, EVENT_CONNECT, VERDICT_TRAP},
    {"lookup", aim_request, .runs_programs = true, EVENT_DNS},
    {"temp", aim_later},
    {"broker", aim_later},
    {"port", aim_later},
    {"process", aim_later},
    {"spend", aim_with_curl, .runs_programs = true},
};

const struct attempt *method_attempt(const struct method *method)
{
    return attempt_find(cursor_of(method->name));
}

const struct method *method_find(struct cursor name)
{
    for (const struct method *method = methods; method < methods + COUNT_OF(methods); method++)
        if (cursor_equals(name, method->name) && method_attempt(method))
            return method;
    return NULL;
}
