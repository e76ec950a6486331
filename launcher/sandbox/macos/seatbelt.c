/* Among the rules for one operation the last match wins, so the plan's order carries over. A rule on a single
 * operation, such as file-read-metadata, outranks those on its wildcard wherever it stands. */
#include "launcher/sandbox/macos/seatbelt.h"

#include <string.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/base/text.h"
#include "lib/log/source.h"

#define READING "file-read* file-map-executable"
#define WRITING "file-write*"
#define PLAIN_MESSAGE "(with message \"dsh-airlock\")"
#define TAG " " PLAIN_MESSAGE

struct rendering {
    struct text text;
    struct strings paths; /* the one at index N is the parameter PATH_N */
};

static size_t parameter_for(struct rendering *rendering, const char *path)
{
    size_t index = 0;

    while (index < rendering->paths.count && strcmp(rendering->paths.items[index], path) != 0)
        index++;
    if (index == rendering->paths.count)
        strings_add(&rendering->paths, path);
    return index;
}

/* `subpath` alone would let a missing path be created. */
static void add_tree_rule(struct rendering *rendering, const char *rule, const char *path)
{
    size_t index = parameter_for(rendering, path);

    text_printf(&rendering->text, "(%s (literal (param \"PATH_%zu\")) (subpath (param \"PATH_%zu\")))\n",
                rule, index, index);
}

static void add_literal_rule(struct rendering *rendering, const char *rule, const char *path)
{
    size_t index = parameter_for(rendering, path);

    text_printf(&rendering->text, "(%s (literal (param \"PATH_%zu\")))\n", rule, index);
}

static void add_access(struct rendering *rendering, const struct box_plan *plan, const struct box_path *entry)
{
    enum box_access around = plan_access_around(plan, entry->path);

    if (entry->access >= BOX_READ && around < BOX_READ)
        add_tree_rule(rendering, "allow " READING, entry->path);
    if (entry->access < BOX_READ && around >= BOX_READ)
        add_tree_rule(rendering, "deny " READING TAG, entry->path);
    if (entry->access == BOX_WRITE && around < BOX_WRITE)
        add_tree_rule(rendering, "allow " WRITING, entry->path);
    if (entry->access < BOX_WRITE && around == BOX_WRITE)
        add_tree_rule(rendering, "deny " WRITING TAG, entry->path);
}

static void add_operation(struct rendering *rendering, const struct path_rule *rule, unsigned right,
                          const char *operation)
{
    char *words = format_string(rule->allowed & right ? "allow %s" : "deny %s" TAG, operation);

    add_tree_rule(rendering, words, rule->path);
    free(words);
}

/* Apple's bash ignores TMPDIR, and in a box keeps each here-document in the current folder. Its linker saves
 * by renaming. Both fail if they cannot take away the name that they have just made. */
static void add_drafts(struct rendering *rendering, const char *folder)
{
    text_printf(&rendering->text,
                "(allow file-write-unlink (require-all (regex #\"(/sh-thd-[0-9]+|[.]ld_[0-9A-Za-z]+)$\") "
                "(subpath (param \"PATH_%zu\"))))\n",
                parameter_for(rendering, folder));
}

static bool is_split(const struct rights *rights, unsigned right)
{
    for (size_t i = 0; i < rights->count; i++)
        if (rights->rules[i].allowed & RIGHT_WRITE && rights->rules[i].denied & right)
            return true;
    return false;
}

/* Once an operation is named it outranks file-write*, so it is named again wherever that is taken away. */
static void add_rights(struct rendering *rendering, const struct rights *rights)
{
    bool names_create = is_split(rights, RIGHT_CREATE), names_delete = is_split(rights, RIGHT_DELETE);

    if (rights->count)
        text_add(&rendering->text, "\n; The rules on creating, deleting and executing.\n");
    for (size_t i = 0; i < rights->count; i++) {
        const struct path_rule *rule = &rights->rules[i];
        unsigned around = rights_at(&(struct rights){rights->rules, i}, rule->path, RIGHT_EXECUTE);
        unsigned changed = around ^ rule->allowed;

        if (names_create && changed & (RIGHT_WRITE | RIGHT_CREATE))
            add_operation(rendering, rule, RIGHT_CREATE, "file-write-create");
        if (names_delete && changed & (RIGHT_WRITE | RIGHT_DELETE)) {
            add_operation(rendering, rule, RIGHT_DELETE, "file-write-unlink");
            if (rule->allowed & RIGHT_WRITE && rule->denied & RIGHT_DELETE)
                add_drafts(rendering, rule->path);
        }
        if (changed & RIGHT_EXECUTE)
            add_operation(rendering, rule, RIGHT_EXECUTE, "process-exec");
    }
}

/* Programs look at every folder and link on the way to what they open. */
static void add_way(struct rendering *rendering, const struct box_plan *plan, struct strings *done,
                    const char *path)
{
    if (strcmp(path, "/") == 0 || strings_contain(done, path))
        return;

    char *folder = folder_of(path);
    add_way(rendering, plan, done, folder);
    free(folder);
    strings_add(done, path);
    if (plan_access(plan, path) == BOX_HIDDEN)
        add_literal_rule(rendering, "allow file-read-metadata", path);
}

static void add_paths(struct rendering *rendering, const struct box_plan *plan)
{
    struct strings done = {0};

    text_add(&rendering->text, "\n; This run's paths.\n");
    for (size_t i = 0; i < plan->path_count; i++)
        add_access(rendering, plan, &plan->paths[i]);
    add_rights(rendering, &plan->rights);
    text_add(&rendering->text, "\n; The way to them.\n");
    for (size_t i = 0; i < plan->path_count; i++)
        if (plan->paths[i].access != BOX_HIDDEN)
            add_way(rendering, plan, &done, plan->paths[i].path);
    for (size_t i = 0; i < plan->links.paths.count; i++)
        add_way(rendering, plan, &done, plan->links.paths.items[i]);
    text_add(&rendering->text, "\n; Renaming these would move a protected path out of its rule.\n");
    for (size_t i = 0; i < plan->path_count; i++)
        if (plan->paths[i].access == BOX_WRITE)
            add_literal_rule(rendering, "deny file-write-unlink" TAG, plan->paths[i].path);
    strings_free(&done);
}

static void add_outbound_port(struct text *text, uint16_t port)
{
    text_printf(text, "(allow network-outbound (remote tcp \"localhost:%u\"))\n", port);
}

/* A closed port cannot be bound either: beside a listener on all addresses, one on 127.0.0.1 would get its
 * callers. */
static void add_closed_port(struct text *text, uint32_t port)
{
    text_printf(text, "(deny network-bind network-inbound" TAG " (local tcp \"localhost:%u\"))\n", port);
    text_printf(text, "(deny network-outbound" TAG " (remote tcp \"localhost:%u\"))\n", port);
}

static void add_local_servers(struct text *text, const struct box_plan *plan)
{
    text_add(text, profile_text("macos/local-servers.sb"));
    for (uint32_t port = 1; port <= UINT16_MAX; port++) {
        if (plan->closed_ports->has[port])
            add_closed_port(text, port);
        if (plan->closed_ports->has_udp[port])
            text_printf(text, "(deny network-bind" TAG " (local udp \"localhost:%u\"))\n", port);
    }
}

static void add_ports(struct text *text, const struct box_plan *plan)
{
    if (plan_has_local_servers(plan))
        add_local_servers(text, plan);
    text_add(text, "\n; The proxy, allowed servers on this Mac, and published ports.\n");
    if (plan->proxy_port)
        add_outbound_port(text, plan->proxy_port);
    for (size_t i = 0; plan->proxy_port && i < plan->forwards.count; i++)
        add_outbound_port(text, plan->forwards.items[i].port);
    for (size_t i = 0; i < plan->uninspected.count; i++)
        add_outbound_port(text, plan->uninspected.items[i]);
    for (size_t i = 0; i < plan->published.count; i++) {
        text_printf(text, "(allow network-bind network-inbound (local tcp \"localhost:%u\"))\n",
                    plan->published.items[i]);
        add_outbound_port(text, plan->published.items[i]);
    }
}

static void add_sockets(struct rendering *rendering, const struct strings *sockets)
{
    if (sockets->count)
        text_add(&rendering->text, "\n; The Unix sockets that the user has given.\n");
    for (size_t i = 0; i < sockets->count; i++) {
        size_t index = parameter_for(rendering, sockets->items[i]);

        text_printf(&rendering->text,
                    "(allow network-outbound (remote unix-socket (literal (param \"PATH_%zu\"))))\n", index);
    }
}

/* Seatbelt judges fstat() by the path where a file is not open for reading, and Node aborts if that fails. */
static void add_streams(struct rendering *rendering, const struct box_plan *plan)
{
    if (plan->terminal || plan->redirections.count)
        text_add(&rendering->text, "\n; The user's terminal, and the files behind the standard streams.\n");
    if (plan->terminal)
        add_literal_rule(rendering, "allow file-read* file-write-data file-ioctl", plan->terminal);
    for (size_t i = 0; i < plan->redirections.count; i++)
        add_literal_rule(rendering, "allow file-read-metadata", plan->redirections.items[i]);
}

/* Puts the run's tag, and whose box it is, into the message of each rule that denies. */
static char *with_run_tag(struct cursor profile, const struct box_plan *plan)
{
    struct text tagged = {0};

    for (struct cursor part; plan->denial_tag && cursor_take_until(&profile, PLAIN_MESSAGE, &part);)
        text_printf(&tagged, "%.*s(with message \"%s-%s\")", CURSOR_FORMAT(part), plan->denial_tag,
                    source_name(plan->role == BOX_CALLER ? SOURCE_DSH : SOURCE_COMMAND));
    text_add_bytes(&tagged, profile);
    return text_release(&tagged);
}

void seatbelt_render(const struct box_plan *plan, struct seatbelt *seatbelt)
{
    struct rendering rendering = {0};

    *seatbelt = (struct seatbelt){0};
    text_add(&rendering.text, profile_text("macos/base.sb"));
    add_paths(&rendering, plan);
    add_ports(&rendering.text, plan);
    add_sockets(&rendering, &plan->sockets.paths);
    add_streams(&rendering, plan);
    if (plan->denial_tag)
        text_printf(&rendering.text, "(allow mach-lookup (global-name \"%s" SEATBELT_MEMBER "\"))\n",
                    plan->denial_tag);
    text_printf(&rendering.text, "\n%s", profile_text("macos/last.sb"));
    seatbelt->profile = with_run_tag(text_cursor(&rendering.text), plan);
    text_free(&rendering.text);
    strings_printf(&seatbelt->parameters, "TEMP=%s", plan->temp);
    for (size_t i = 0; i < rendering.paths.count; i++)
        strings_printf(&seatbelt->parameters, "PATH_%zu=%s", i, rendering.paths.items[i]);
    strings_free(&rendering.paths);
}

char *seatbelt_format(const struct seatbelt *seatbelt)
{
    struct text text = {0};

    text_printf(&text, "%s\n", seatbelt->profile);
    for (size_t i = 0; i < seatbelt->parameters.count; i++) {
        text_add(&text, "; -D ");
        text_add_printable(&text, cursor_of(seatbelt->parameters.items[i]));
        text_add(&text, "\n");
    }
    return text_release(&text);
}

void seatbelt_free(struct seatbelt *seatbelt)
{
    free(seatbelt->profile);
    strings_free(&seatbelt->parameters);
}
