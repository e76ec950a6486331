#include "tests/seatbelt/profile/filter.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/memory.h"

/* What of a request a filter tests. */
enum subject { NOTHING, PATH, NAME, EXTENSION, NUMBER, FILE_TYPE, TARGETS, LOCAL_END, REMOTE_END };

struct filter {
    const struct filter_kind *kind;
    struct filter *next, *parts, *older_regex;
    const char *text;
    regex_t regex;
    uint32_t number;    /* or a port, where 0 is any */
    unsigned protocols; /* this and the next are for a socket's end */
    bool only_localhost;
};

struct filter_kind {
    const char *name;
    enum subject subject;
    bool (*compile)(struct filter_scope *, const struct form *argument, struct filter *, struct error *);
    bool (*matches)(const struct filter *, const struct request *);
};

/* TIOCSTI is left out, as it is in macOS 14.2. */
static const struct {
    enum subject subject;
    const char *name;
    uint32_t value;
} constants[] = {
    {NUMBER, "AF_UNIX", 1},
    {NUMBER, "AF_ROUTE", 17},
    {NUMBER, "AF_SYSTEM", 32},
    {FILE_TYPE, "CHARACTER-DEVICE", S_IFCHR},
    {FILE_TYPE, "DIRECTORY", S_IFDIR},
    {FILE_TYPE, "FIFO", S_IFIFO},
    {FILE_TYPE, "REGULAR-FILE", S_IFREG},
    {FILE_TYPE, "SOCKET", S_IFSOCK},
    {FILE_TYPE, "SYMLINK", S_IFLNK},
    {TARGETS, "self", TARGET_SELF},
    {TARGETS, "same-sandbox", TARGET_SAME_SANDBOX},
    {TARGETS, "pgrp", TARGET_PGRP},
    {TARGETS, "others", TARGET_OTHERS},
    {NOTHING, "ip", PROTOCOL_TCP | PROTOCOL_UDP},
    {NOTHING, "tcp", PROTOCOL_TCP},
    {NOTHING, "udp", PROTOCOL_UDP},
    {NOTHING, "unix-socket", PROTOCOL_UNIX},
};

static bool find_constant(const struct form *form, enum subject subject, uint32_t *value, struct error *error)
{
    for (size_t i = 0; form->kind == FORM_SYMBOL && i < COUNT_OF(constants); i++) {
        if (constants[i].subject == subject && strcmp(constants[i].name, form->text) == 0) {
            *value = constants[i].value;
            return true;
        }
    }
    return form_refuse_unbound(form, error);
}

bool filter_string(struct filter_scope *scope, const struct form *form, const char **string,
                   struct error *error)
{
    if (form->kind == FORM_STRING) {
        *string = form->text;
        return true;
    }
    if (!form_is_call(form, "param", 1) || form->first->next->kind != FORM_STRING)
        return form_refuse_unbound(form, error);
    for (size_t i = 0; i + 1 < scope->parameters->count; i += 2) {
        if (strcmp(scope->parameters->items[i], form->first->next->text) == 0) {
            *string = arena_copy(&scope->arena, cursor_of(scope->parameters->items[i + 1]));
            return true;
        }
    }
    return form_refuse(form, "invalid data type of path filter; expected pattern, got boolean", error);
}

static bool compile_text(struct filter_scope *scope, const struct form *argument, struct filter *filter,
                         struct error *error)
{
    return filter_string(scope, argument, &filter->text, error)
        && (*filter->text || form_refuse(argument, "empty pattern", error));
}

/* Apple's dialect is near POSIX's extended one. Escapes such as \w are glibc's own. */
static bool compile_regex(struct filter_scope *scope, const struct form *argument, struct filter *filter,
                          struct error *error)
{
    if (!compile_text(scope, argument, filter, error))
        return false;
    for (const char *escape = filter->text; (escape = strchr(escape, '\\')); escape += 2)
        if (!ispunct((unsigned char)escape[1]))
            return form_refuse(argument, "unknown escape in a regular expression", error);
    if (strchr(filter->text, '{') || regcomp(&filter->regex, filter->text, REG_EXTENDED | REG_NOSUB) != 0)
        return form_refuse(argument, "invalid regular expression", error);
    filter->older_regex = scope->newest_regex;
    scope->newest_regex = filter;
    return true;
}

static bool compile_number(struct filter_scope *scope, const struct form *argument, struct filter *filter,
                           struct error *error)
{
    filter->number = (uint32_t)argument->number;
    return (argument->kind == FORM_NUMBER && filter->kind->subject == NUMBER)
        || find_constant(argument, filter->kind->subject, &filter->number, error);
}

static bool compile_parts(struct filter_scope *scope, const struct form *argument, struct filter *filter,
                          struct error *error)
{
    for (; argument; argument = argument->next)
        if (!filter_compile(scope, argument, &filter->parts, error))
            return false;
    return true;
}

static bool compile_address(const struct form *address, struct filter *filter, struct error *error)
{
    struct cursor rest = cursor_of(address->text);
    uint64_t port = 0;

    filter->only_localhost = cursor_skip(&rest, "localhost:");
    if (!filter->only_localhost && !cursor_skip(&rest, "*:"))
        return form_refuse(address, "host must be * or localhost in network address", error);
    if (!cursor_equals(rest, "*") && !(cursor_to_number(rest, 10, UINT16_MAX, &port) && port))
        return form_refuse(address, "invalid port in network address", error);
    filter->number = (uint32_t)port;
    return true;
}

/* A protocol, and perhaps an address or, for a Unix socket, a filter on its path. */
static bool compile_end(struct filter_scope *scope, const struct form *protocol, struct filter *filter,
                        struct error *error)
{
    const struct form *place = protocol->next;

    if (!find_constant(protocol, NOTHING, &filter->protocols, error))
        return false;
    if (!place)
        return true;
    if (place->next)
        return form_refuse(place, "too many arguments", error);
    return filter->protocols == PROTOCOL_UNIX ? compile_parts(scope, place, filter, error)
                                              : compile_address(place, filter, error);
}

static const char *text_of(const struct filter *filter, const struct request *request)
{
    enum subject subject = filter->kind->subject;
    const char *text = subject == PATH ? request->path : subject == NAME ? request->name : request->extension;

    return text ? text : "";
}

static bool is_equal(const struct filter *filter, const struct request *request)
{
    return strcmp(text_of(filter, request), filter->text) == 0;
}

static bool has_prefix(const struct filter *filter, const struct request *request)
{
    return strncmp(text_of(filter, request), filter->text, strlen(filter->text)) == 0;
}

static bool is_in_subpath(const struct filter *filter, const struct request *request)
{
    return has_prefix(filter, request)
        && (strcmp(filter->text, "/") == 0 || strchr("/", request->path[strlen(filter->text)]));
}

static bool fits_regex(const struct filter *filter, const struct request *request)
{
    const char *text = text_of(filter, request);

    return *text && regexec(&filter->regex, text, 0, NULL, 0) == 0;
}

static bool has_number(const struct filter *filter, const struct request *request)
{
    return filter->number == (filter->kind->subject == NUMBER ? request->number : request->file_type);
}

static bool has_target(const struct filter *filter, const struct request *request)
{
    return filter->number & request->targets;
}

static bool has_end(const struct filter *filter, const struct request *request)
{
    const struct socket_end *end = filter->kind->subject == LOCAL_END ? &request->local : &request->remote;

    return end->exists && filter->protocols & request->protocol
        && (!filter->only_localhost || end->is_localhost) && (!filter->number || filter->number == end->port)
        && (!filter->parts || filter_any_matches(filter->parts, request));
}

static bool any_part_matches(const struct filter *filter, const struct request *request)
{
    return filter_any_matches(filter->parts, request);
}

static bool no_part_matches(const struct filter *filter, const struct request *request)
{
    return !filter_any_matches(filter->parts, request);
}

static bool all_parts_match(const struct filter *filter, const struct request *request)
{
    for (const struct filter *part = filter->parts; part; part = part->next)
        if (!part->kind->matches(part, request))
            return false;
    return true;
}

static const struct filter_kind kinds[] = {
    {"literal", PATH, compile_text, is_equal},
    {"path", PATH, compile_text, is_equal},
    {"path-literal", PATH, compile_text, is_equal},
    {"prefix", PATH, compile_text, has_prefix},
    {"subpath", PATH, compile_text, is_in_subpath},
    {"regex", PATH, compile_regex, fits_regex},
    {"extension", EXTENSION, compile_text, is_equal},
    {"global-name", NAME, compile_text, is_equal},
    {"global-name-prefix", NAME, compile_text, has_prefix},
    {"iokit-user-client-class", NAME, compile_text, is_equal},
    {"ipc-posix-name", NAME, compile_text, is_equal},
    {"ipc-posix-name-prefix", NAME, compile_text, has_prefix},
    {"sysctl-name", NAME, compile_text, is_equal},
    {"sysctl-name-prefix", NAME, compile_text, has_prefix},
    {"fcntl-command", NUMBER, compile_number, has_number},
    {"ioctl-command", NUMBER, compile_number, has_number},
    {"socket-domain", NUMBER, compile_number, has_number},
    {"vnode-type", FILE_TYPE, compile_number, has_number},
    {"target", TARGETS, compile_number, has_target},
    {"local", LOCAL_END, compile_end, has_end},
    {"remote", REMOTE_END, compile_end, has_end},
    {"require-all", NOTHING, compile_parts, all_parts_match},
    {"require-any", NOTHING, compile_parts, any_part_matches},
    {"require-not", NOTHING, compile_parts, no_part_matches},
};

static const struct filter_kind *find_kind(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
    return NULL;
}

static struct filter *add_filter(struct filter_scope *scope, const struct filter_kind *kind,
                                 struct filter **list)
{
    struct filter *filter = arena_allocate(&scope->arena, sizeof *filter);

    *filter = (struct filter){.kind = kind, .next = *list};
    return *list = filter;
}

bool filter_compile(struct filter_scope *scope, const struct form *form, struct filter **list,
                    struct error *error)
{
    const struct filter_kind *kind = find_kind(form_head(form));

    if (!kind)
        return form_refuse_unbound(form, error);

    const struct form *argument = form->first->next;
    if (!argument || (kind->matches == no_part_matches && argument->next))
        return form_refuse(form, "wrong number of arguments", error);
    if (!argument->next || kind->compile == compile_parts || kind->compile == compile_end)
        return kind->compile(scope, argument, add_filter(scope, kind, list), error);

    /* Several values mean any of them. */
    struct filter *any = add_filter(scope, find_kind("require-any"), list);
    for (; argument; argument = argument->next)
        if (!kind->compile(scope, argument, add_filter(scope, kind, &any->parts), error))
            return false;
    return true;
}

bool filter_any_matches(const struct filter *list, const struct request *request)
{
    for (; list; list = list->next)
        if (list->kind->matches(list, request))
            return true;
    return false;
}

void filter_scope_free(struct filter_scope *scope)
{
    for (struct filter *filter = scope->newest_regex; filter; filter = filter->older_regex)
        regfree(&filter->regex);
    arena_free(&scope->arena);
}
