#include "lib/policy/upstream.h"

#include <string.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/policy/url.h"

enum { ROOTS_LIMIT = 4 * 1024 * 1024, PORT_DNS = 53 };

static const char *const keys[] = {"proxy", "no_proxy", "ca", "dns", NULL};

static bool set_credential(struct upstream *upstream, struct cursor user_info, struct error *error)
{
    struct text credential = {0};
    bool decoded = text_add_from_percent(&credential, user_info);

    if (!cursor_contains(user_info, ":"))
        text_add(&credential, ":");
    upstream->proxy_credential = text_release(&credential);
    return decoded || fail(error, "the proxy's user or password has a lone %%; write it as %%25");
}

static bool set_proxy(struct upstream *upstream, const char *setting, struct error *error)
{
    char *whole = format_string("%s%s", strstr(setting, "://") ? "" : "http://", setting);
    struct url url;
    bool done = url_parse(cursor_trim(cursor_of(whole)), &url, NULL) && !url.is_https
        && (cursor_is_empty(&url.rest) || cursor_equals(url.rest, "/"));

    if (done) {
        upstream->has_proxy = true;
        upstream->proxy = url.endpoint;
        done = cursor_is_empty(&url.user_info) || set_credential(upstream, url.user_info, error);
    } else {
        fail(error,
             "a company proxy is written http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, with "
             "%%-escapes for @ / ? # in the password; SOCKS and https:// proxies are not supported");
    }
    free(whole);
    return done;
}

/* As curl reads NO_PROXY: a name takes in its subdomains, with or without a leading dot. */
static bool add_exception(struct route *route, struct cursor entry, struct error *error)
{
    static struct rule direct = {.text = ""};
    struct address_range range;
    struct pattern pattern;

    if (address_range_parse(entry, &range)) {
        route->direct_ranges = grow_array(route->direct_ranges, route->direct_range_count, sizeof range);
        route->direct_ranges[route->direct_range_count++] = range;
    } else if (pattern_parse(entry, &pattern, error)) {
        if (pattern.reach == REACH_HOST)
            pattern.reach = REACH_DOMAIN;
        rule_index_add(&route->direct_hosts, &pattern, &direct, NULL);
    } else {
        return false;
    }
    strings_adopt(&route->exceptions, cursor_copy(entry));
    return true;
}

static const char *first_set(const char *variable, const char *other)
{
    const char *value = getenv(variable);

    if (!value || !*value)
        value = getenv(other);
    return value && *value ? value : NULL;
}

/* Other programs have other dialects of NO_PROXY, so an entry that means nothing here is passed over. */
static bool read_environment(struct route *route, struct error *error)
{
    const char *proxy = first_set("HTTPS_PROXY", "https_proxy");
    struct cursor rest = cursor_of(first_set("NO_PROXY", "no_proxy")), group, entry;

    /* This one often names a SOCKS proxy, which we cannot use. */
    if (!proxy && cursor_starts_with(cursor_of(first_set("ALL_PROXY", "all_proxy")), "http://"))
        proxy = first_set("ALL_PROXY", "all_proxy");
    if (!proxy)
        return true;
    while (cursor_take_item(&rest, ',', &group))
        while (cursor_take_item(&group, ' ', &entry))
            add_exception(route, entry, NULL);
    return set_proxy(&route->upstream, proxy, error)
        || fail_within(error,
                       "cannot use HTTPS_PROXY (change it, or set upstream.proxy in the allowlist to another "
                       "or to none)");
}

static bool read_roots(struct upstream *upstream, const struct yaml_node *node, struct error *error)
{
    struct cursor name = cursor_of(node->text);
    char *folder =
        getenv("HOME") && cursor_skip(&name, "~/") ? copy_string(getenv("HOME")) : folder_of(node->file);
    char *path = node->text[0] == '/' ? copy_string(node->text)
                                      : format_string("%s/%.*s", folder, CURSOR_FORMAT(name));
    struct text roots = {0};
    bool done = file_read(path, ROOTS_LIMIT, &roots, error);

    if (done && !strstr(text_string(&roots), "-----BEGIN CERTIFICATE-----"))
        done = fail(error, "%s holds no PEM certificate; convert it with: openssl x509 -inform der -in FILE",
                    path);
    /* The box is given this text. */
    if (done && cursor_contains(text_cursor(&roots), "PRIVATE KEY-----"))
        done = fail(error, "%s holds a private key; name a file with certificates only", path);
    upstream->roots = text_release(&roots);
    upstream->roots_path = copy_string(path);
    free(path);
    free(folder);
    return done || yaml_locate(node, error);
}

static bool add_name_server(struct route *route, struct cursor entry, struct error *error)
{
    struct upstream *upstream = &route->upstream;
    struct endpoint server = {.port = PORT_DNS};

    if (!host_parse(entry, &server.host, NULL) && !endpoint_parse(entry, PORT_DNS, &server, error))
        return false;
    if (!server.host.is_address)
        return fail(error, "a DNS server is given by its address, such as 127.0.0.1:5353");
    upstream->dns = grow_array(upstream->dns, upstream->dns_count, sizeof server);
    upstream->dns[upstream->dns_count++] = server;
    return true;
}

static bool read_each(struct route *route, const struct yaml_node *list,
                      bool (*add)(struct route *, struct cursor, struct error *), struct error *error)
{
    if (!yaml_expect_list(list, error))
        return false;
    for (size_t i = 0; list && i < list->count; i++) {
        const struct yaml_node *item = list->items[i];

        if (!yaml_expect_scalar(item, error)
            || !(add(route, cursor_of(item->text), error) || yaml_locate(item, error)))
            return false;
    }
    return true;
}

/* A key with nothing after it counts as absent. */
static const struct yaml_node *given(const struct yaml_node *section, const char *key)
{
    const struct yaml_node *member = yaml_member(section, key);

    return member && member->kind != NODE_NULL ? member : NULL;
}

bool route_read(struct route *route, const struct yaml_node *section, bool skips_network, struct error *error)
{
    const struct yaml_node *proxy = given(section, "proxy"), *roots = given(section, "ca");

    if ((section && !yaml_expect_map(section, keys, error)) || (proxy && !yaml_expect_scalar(proxy, error))
        || (roots && !yaml_expect_scalar(roots, error)))
        return false;
    if (proxy && strcmp(proxy->text, "none") != 0 && !set_proxy(&route->upstream, proxy->text, error))
        return yaml_locate(proxy, error);
    if (!read_each(route, yaml_member(section, "no_proxy"), add_exception, error)
        || !read_each(route, yaml_member(section, "dns"), add_name_server, error))
        return false;
    return skips_network
        || ((!roots || read_roots(&route->upstream, roots, error))
            && (proxy || read_environment(route, error)));
}

bool route_uses_proxy(const struct route *route, const struct endpoint *target)
{
    struct rule_query query = {&target->host, target->port, .takes_portless = true, .takes_all = true};

    for (size_t i = 0; target->host.is_address && i < route->direct_range_count; i++)
        if (address_range_holds(&route->direct_ranges[i], &target->host.address))
            return false;
    return route->upstream.has_proxy && !host_is_loopback(&target->host)
        && !rule_index_find(&route->direct_hosts, &query);
}

void route_describe(const struct route *route, struct strings *lines)
{
    const struct upstream *upstream = &route->upstream;
    char text[ENDPOINT_TEXT_SIZE];

    if (upstream->has_proxy)
        strings_printf(lines, "proxy %s", endpoint_format(&upstream->proxy, text));
    if (upstream->roots)
        strings_printf(lines, "ca %s", upstream->roots);
    for (size_t i = 0; i < route->exceptions.count; i++)
        strings_printf(lines, "no_proxy %s", route->exceptions.items[i]);
    for (size_t i = 0; i < upstream->dns_count; i++)
        strings_printf(lines, "dns %s", endpoint_format(&upstream->dns[i], text));
}

void route_free(struct route *route)
{
    wipe(route->upstream.proxy_credential, cursor_of(route->upstream.proxy_credential).size);
    free(route->upstream.proxy_credential);
    free(route->upstream.roots);
    free(route->upstream.roots_path);
    free(route->upstream.dns);
    free(route->direct_ranges);
    strings_free(&route->exceptions);
    rule_index_free(&route->direct_hosts);
}
