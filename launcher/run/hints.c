#include "launcher/run/hints.h"

#include <string.h>

#include "launcher/box_config/sockets.h"
#include "launcher/sandbox/listener.h"
#include "launcher/tools/registry_logins.h"
#include "lib/base/memory.h"
#include "lib/log/summary.h"

enum { HINT_LIMIT = 3, PATHS_LOOKED_AT = 64 };

/* A box has these of its own, whatever the plan says. */
static const char *const own_folders[] = {"/dev", "/proc", "/sys", NULL};

static void add_local_servers(struct text *summary, const struct run *run)
{
    struct suggestion_scope scope = {run->paths->places.project,
                                     run->request->proxy.allowlist ? run->allowlist : NULL};

    for (size_t i = 0, count = 0; i < run->refused_ports.count && count < HINT_LIMIT; i++) {
        uint16_t port = run->refused_ports.items[i];
        struct text line = {0};

        if (ports_contain(&run->plan.local, port) || !listener_port_is_taken(port))
            continue;

        char *rule = format_string("localhost:%u", port);
        suggestion_add(&line, &scope, "allow", rule, NULL);
        text_add(&line, "   # if the box meant this machine's server there; it has a localhost of its own");
        summary_add_line(summary, "to allow", &line);
        free(rule);
        count++;
    }
}

static bool has_reached(const struct tally *tally, const struct endpoint *target)
{
    for (size_t i = 0; i < tally->row_count; i++)
        if (tally->rows[i]->outcome == OUTCOME_ALLOWED && tally->rows[i]->port == target->port
            && strcmp(tally->rows[i]->host, target->host.name) == 0)
            return true;
    return false;
}

/* The proxy does not see a 401 on a connection that it only relays. */
static void add_logins(struct text *summary, const struct run *run)
{
    struct strings told = {0};
    struct tally tally = {0};
    struct url url;

    for (size_t i = 0; i < run->tools.registry_count && told.count < HINT_LIMIT; i++) {
        const struct registry *registry = &run->tools.registries[i];
        const struct setting *login = registry_login(&run->tools, registry);
        struct text line = {0};

        if (!login || json_string(json_member(run->ready, "registry_keys"), registry->url)
            || !url_parse(cursor_of(registry->url), &url, NULL)
            || strings_contain(&told, url.endpoint.host.name)
            || (!tally.records && !tally_read(&tally, run->result->log, NULL))
            || !has_reached(&tally, &url.endpoint))
            continue;

        char *host = cursor_copy(url.authority);
        text_printf(&line, "the login in %s stayed outside; if the host wanted it (401): %s", login->source,
                    suggest("--import-key", host, NULL).text);
        summary_add_line(summary, "hint", &line);
        strings_add(&told, url.endpoint.host.name);
        free(host);
    }
    tally_free(&tally);
    strings_free(&told);
}

static bool is_unseen(const struct run *run, const char *path)
{
    for (const char *const *folder = own_folders; *folder; folder++)
        if (path_is_within(path, *folder))
            return false;
    /* The box sees the folders on the way to what it has. */
    for (size_t i = 0; i < run->plan.path_count; i++)
        if (run->plan.paths[i].access != BOX_HIDDEN && path_is_within(run->plan.paths[i].path, path))
            return false;
    return plan_access(&run->plan, path) == BOX_HIDDEN && !strings_contain(&run->plan.file_paths, path)
        && !path_is_within(run->plan.temp, path) && !boundary_is_writable(&run->paths->boundary, path)
        && !boundary_is_private(&run->paths->boundary, path);
}

/* A link that the box has made must not choose what we suggest showing it. */
static void add_path(struct strings *hints, const struct run *run, struct cursor word)
{
    char *name = cursor_copy(word);
    char *whole = *name == '/' ? copy_string(name) : format_string("%s/%s", run->plan.workspace, name);
    char *path = boundary_resolve(&run->paths->boundary, whole, NULL);
    struct stat status;

    if (path && path_status(path, &status) && is_unseen(run, path)) {
        char *socket = S_ISSOCK(status.st_mode) ? copy_string(path) : sockets_first_in(path);
        struct text hint = {0};

        text_printf(&hint, "the box does not see %s; add %s ", name, socket ? "--socket" : "--read");
        suggestion_add_word(&hint, socket ? socket : path);
        if (hints->count < HINT_LIMIT && !strings_contain(hints, text_string(&hint)))
            strings_add(hints, text_string(&hint));
        text_free(&hint);
        free(socket);
    }
    free(path);
    free(whole);
    free(name);
}

static bool is_separator(uint8_t byte)
{
    return byte && strchr(" \t\n\"'=;|&<>()", byte);
}

static bool is_in_path(uint8_t byte)
{
    return !is_separator(byte);
}

static bool leads_out(struct cursor word)
{
    return cursor_starts_with(word, "/") || cursor_starts_with(word, "../");
}

/* An argument may be a path, or a script or option with paths in it. */
static void add_paths(struct text *summary, const struct run *run)
{
    const struct strings *command = &run->request->box.command;
    struct strings hints = {0};
    size_t looked_at = 0;

    for (size_t i = 0; i < command->count; i++) {
        struct cursor rest = cursor_of(command->items[i]);

        while (rest.size && looked_at < PATHS_LOOKED_AT) {
            struct cursor word = rest.data == command->items[i] && leads_out(rest)
                ? cursor_take_at_most(&rest, rest.size)
                : cursor_take_while(&rest, is_in_path);

            cursor_take_while(&rest, is_separator);
            looked_at += leads_out(word);
            if (leads_out(word))
                add_path(&hints, run, word);
        }
    }
    for (size_t i = 0; i < hints.count; i++) {
        struct text line = {0};

        text_add(&line, hints.items[i]);
        summary_add_line(summary, "hint", &line);
    }
    strings_free(&hints);
}

/* dsh's own status says nothing of its commands'. */
void hints_add(struct text *summary, const struct run *run)
{
    bool is_dsh = run->request->box.runs_commands;

    if (is_dsh || run->result->status) {
        add_local_servers(summary, run);
        add_logins(summary, run);
    }
    if (!is_dsh && run->result->status)
        add_paths(summary, run);
}
