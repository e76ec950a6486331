#include "lib/policy/host_list.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/policy/host.h"

/* Each hosts file starts with these, which are about the machine and are no part of the list. */
static const char *const machine_names[] = {"localhost",
                                            "localhost.localdomain",
                                            "local",
                                            "broadcasthost",
                                            "ip6-localhost",
                                            "ip6-loopback",
                                            "ip6-localnet",
                                            "ip6-mcastprefix",
                                            "ip6-allnodes",
                                            "ip6-allrouters",
                                            "ip6-allhosts",
                                            "0.0.0.0",
                                            NULL};

struct reader {
    bool (*take)(void *owner, struct cursor entry, struct error *error);
    void *owner;
};

static bool is_before_comment(uint8_t byte)
{
    return byte != '#';
}

static bool is_in_line(uint8_t byte)
{
    return byte != '\r' && byte != '\n';
}

static bool is_not_blank(uint8_t byte)
{
    return !byte_is_blank(byte);
}

static bool is_separator(uint8_t byte)
{
    return byte_is_blank(byte) || byte == ',' || byte == ';';
}

static bool is_in_word(uint8_t byte)
{
    return !is_separator(byte);
}

static bool take_line(struct cursor *rest, struct cursor *line)
{
    *line = cursor_take_while(rest, is_in_line);
    return cursor_skip(rest, "\r\n") || cursor_take_at_most(rest, 1).size || line->size;
}

static bool take_word(struct cursor *line, struct cursor *word)
{
    cursor_take_while(line, is_separator);
    *word = cursor_take_while(line, is_in_word);
    return word->size > 0;
}

/* A hosts file that is a list sends each name nowhere. An address that leads somewhere, with a name after it,
 * may be an entry or only where that name lies. */
static bool take_hosts_address(struct cursor *line, bool *is_hosts_line, struct error *error)
{
    struct cursor rest = *line, first, second, unzoned;
    struct address address, other;

    *is_hosts_line = false;
    if (!take_word(&rest, &first) || !cursor_take_while(&rest, byte_is_blank).size)
        return true;
    second = cursor_take_while(&(struct cursor){rest.data, rest.size}, is_in_word);
    if (!cursor_take_until(&first, "%", &unzoned))
        unzoned = first;
    if (!second.size || !address_parse(unzoned, &address))
        return true;
    *is_hosts_line = address_scope(&address) == SCOPE_LOOPBACK
        || cursor_is_among(first, (const char *[]){"0.0.0.0", "0", "::", NULL})
        || cursor_is_among(second, machine_names);
    if (*is_hosts_line)
        *line = rest;
    return *is_hosts_line || address_parse(second, &other)
        || fail(error,
                "this may be a line of a hosts file, or two entries; remove the address, or put a comma "
                "after it");
}

/* example.com##.banner hides a part of a page, and is no host with a comment. */
static bool is_blocker_rule(struct cursor line)
{
    struct cursor word = cursor_take_while(&line, is_not_blank);

    return cursor_starts_with(word, "|") || cursor_starts_with(word, "@@")
        || (!cursor_starts_with(word, "#") && cursor_contains(word, "##"));
}

/* ||example.com^ is that host and its subdomains. Read as a host, any other such rule would mean too much. */
static bool read_blocker_rule(const struct reader *reader, struct cursor rule, struct error *error)
{
    struct cursor host;

    if (!cursor_skip(&rule, "||") || !cursor_take_until(&rule, "^", &host) || rule.size
        || cursor_contains(host, "/"))
        return fail(
            error,
            "of an ad blocker's rules only ||HOST^ can be read; use the list's edition for hosts or domains");

    struct address address;
    char *entry = format_string("%s%.*s", address_parse(host, &address) ? "" : ".", CURSOR_FORMAT(host));
    bool is_taken = reader->take(reader->owner, cursor_of(entry), error);
    free(entry);
    return is_taken;
}

/* A column of ranks would pass for addresses, a remark for presets, and the end of a URL for another host. */
static bool check_among_others(struct cursor word, struct cursor rest, struct error *error)
{
    struct cursor path = word, before;

    if (!cursor_contains(word, ".") && !cursor_contains(word, ":"))
        return fail(error,
                    "\"%.*s\" stands among hosts, but is none; remove it, put a # before a remark, or give a "
                    "preset a line of its own",
                    CURSOR_FORMAT(word));
    cursor_take_until(&path, "://", &before);
    if (cursor_take_until(&path, "/", &before) && path.size
        && cursor_take_while(&rest, is_not_blank).size > 1)
        return fail(error, "it is unclear where this URL ends; give just its host");
    return true;
}

static bool read_line(const struct reader *reader, struct cursor line, struct error *error)
{
    bool is_hosts_line;

    if (cursor_matches_any(line, cursor_starts_with, (const char *[]){"!", ";", "//", "[Adblock", NULL}))
        return true;
    if (is_blocker_rule(line))
        return read_blocker_rule(reader, line, error);
    line = cursor_take_while(&line, is_before_comment);
    cursor_skip(&line, "- ");
    if (!take_hosts_address(&line, &is_hosts_line, error))
        return false;

    struct cursor rest = line, word;
    take_word(&rest, &word);

    bool has_several = take_word(&rest, &word);
    while (take_word(&line, &word)) {
        if (is_hosts_line && (cursor_is_among(word, machine_names) || !cursor_contains(word, ".")))
            continue;
        if (has_several && !check_among_others(word, line, error))
            return false;
        if (!reader->take(reader->owner, word, error))
            return false;
    }
    return true;
}

bool host_list_read(const char *name, struct cursor content,
                    bool (*take)(void *owner, struct cursor entry, struct error *error), void *owner,
                    struct error *error)
{
    struct cursor line;

    if (content.size && memchr(content.data, '\0', content.size))
        return fail(error, "%s is not UTF-8 text; save it as plain text in UTF-8", name);
    cursor_skip(&content, "\xef\xbb\xbf");
    for (size_t number = 1; take_line(&content, &line); number++)
        if (!read_line(&(struct reader){take, owner}, cursor_trim(line), error))
            return fail_within(error, "%s:%zu", name, number);
    return true;
}
