#include "launcher/tools/user_settings.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "certs/tls.h"
#include "certs/trust_store.h"
#include "launcher/git/policy.h"
#include "launcher/paths/past_workspaces.h"
#include "launcher/tools/settings_filter.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/profile.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares it nowhere */

#define TABLE "tool-settings.txt"

enum { FILE_LIMIT = 4 << 20, SHORTEST_TOKEN = 16 };

enum kind {
    KIND_REGISTRY,
    KIND_KEEP,
    KIND_LOGIN,
    KIND_ROOTS,
    KIND_NOTED,
    KIND_REPLACES,
    KIND_TOKEN_AFTER,
    KIND_BASE64,
    KIND_BASIC,
    KIND_COUNT
};
static const char *const keywords[KIND_COUNT] = {"registry", "keep",        "login",  "roots", "noted",
                                                 "replaces", "token-after", "base64", "basic"};

struct reading {
    struct user_settings *found;
    const struct boundary *boundary;
    bool wants_tokens;
    bool hides_variables; /* from the file that is being read */
    struct strings patterns[KIND_COUNT];
    const char *tool, *source;
    struct strings root_paths; /* real ones */
};

/* Most patterns differ from a name early on, and fnmatch() is slow to start. */
bool setting_matches(const char *pattern, const char *name)
{
    for (; *pattern && *pattern != '*' && *pattern != '?' && *pattern != '['; pattern++, name++)
        if (*pattern != *name && tolower((uint8_t)*pattern) != tolower((uint8_t)*name))
            return false;
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static bool is_of_kind(const struct reading *reading, enum kind kind, const char *name)
{
    for (size_t i = 0; i < reading->patterns[kind].count; i++)
        if (setting_matches(reading->patterns[kind].items[i], name))
            return true;
    return false;
}

static char *resolve_trusted(const struct boundary *boundary, const char *path)
{
    char *real = access(path, R_OK) == 0 ? boundary_resolve(boundary, path, NULL) : NULL;

    if (real && boundary_is_writable(boundary, real))
        replace_string(&real, NULL);
    return real;
}

/* Adds a regular file of the user's own, if there is one and no box could have written it. */
static bool user_file_read(const struct boundary *boundary, const char *path, struct text *content)
{
    char *real = resolve_trusted(boundary, path);
    bool is_read = real && file_read(real, FILE_LIMIT, content, NULL);

    free(real);
    return is_read;
}

static bool is_in_url(uint8_t byte)
{
    return byte > ' ' && !strchr("\"',|<", byte);
}

static bool is_in_word(uint8_t byte)
{
    return byte > ' ';
}

static bool is_before_query(uint8_t byte)
{
    return byte != '?' && byte != '#';
}

static bool is_in_host(uint8_t byte)
{
    return byte != ':' && byte != '/';
}

/* Takes off a login, whose password people often write with no escapes. So it ends at the last @ before the
 * next URL. One after a slash starts an npm scope, unless what stands for the port is no number. */
static struct cursor take_login(struct cursor *rest)
{
    struct cursor word = cursor_take_while(&(struct cursor){rest->data, rest->size}, is_in_word), login = {0};
    struct cursor port = word;

    cursor_take_while(&port, is_in_host);

    bool has_password = cursor_skip(&port, ":")
        && !(cursor_take_while(&port, byte_is_digit).size && cursor_starts_with(port, "/"));
    cursor_take_until(&(struct cursor){word.data, word.size}, "://", &word);
    while (word.size && (!cursor_ends_with(word, "@") || (!has_password && cursor_ends_with(word, "/@"))))
        word.size--;
    cursor_take(rest, word.size, &login);
    return login;
}

static bool is_alphanumeric(uint8_t byte)
{
    return isalnum(byte);
}

static bool looks_like_token(struct cursor name)
{
    return git_may_hold_credential(name)
        || (name.size >= SHORTEST_TOKEN && cursor_is_all(name, is_alphanumeric)
            && !cursor_is_all(name, byte_is_not_digit));
}

/* Some services take a token in the user's place, with no password or a fixed one. */
static bool is_password(struct cursor word)
{
    return word.size > 1 && !cursor_starts_with(word, "x-oauth");
}

static bool is_in_variable(uint8_t byte)
{
    return isalnum(byte) || byte == '_';
}

static bool is_in_plain_name(uint8_t byte)
{
    return !isupper(byte) && !isdigit(byte);
}

/* Where a service takes its token, an account's name may stand instead. */
static bool is_in_place_of_token(const struct reading *reading, const struct text *before, struct cursor name)
{
    return name.size >= SHORTEST_TOKEN && !cursor_is_all(name, is_in_plain_name)
        && is_of_kind(reading, KIND_TOKEN_AFTER, text_string(before));
}

/* Some services have a token in the path. The URL then fails, which is better than asking a public host. */
static void add_clean_url(struct reading *reading, struct text *clean, struct cursor url)
{
    struct cursor path = cursor_take_while(&url, is_before_query), name;
    bool is_host = true;

    for (bool has_more = true; has_more; is_host = false) {
        has_more = cursor_take_until(&path, "/", &name);
        name = has_more ? name : path;

        bool is_token = !is_host && (looks_like_token(name) || is_in_place_of_token(reading, clean, name));
        text_add_bytes(clean, is_token ? cursor_of("withheld") : name);
        text_add(clean, has_more ? "/" : "");
    }
}

static struct setting *add_setting(struct user_settings *found, const char *name, char *value)
{
    found->settings = grow_array(found->settings, found->setting_count, sizeof *found->settings);
    found->settings[found->setting_count] = (struct setting){copy_string(name), value};
    return &found->settings[found->setting_count++];
}

/* As npm, Yarn and Maven do. A variable that is not set, and has no default, stays as it is written. */
static void add_expanded(const struct reading *reading, struct text *expanded, struct cursor value)
{
    for (struct cursor next = value, before, rest;
         cursor_take_until(&next, "${", &before) && cursor_take_until(&next, "}", &rest); value = next) {
        cursor_skip(&rest, "env.");

        char *name = cursor_copy(cursor_take_while(&rest, is_in_variable));
        text_add_bytes(expanded, before);
        if (!reading->hides_variables && getenv(name))
            text_add(expanded, getenv(name));
        else if (cursor_skip(&rest, ":-") || cursor_skip(&rest, "-"))
            text_add_bytes(expanded, rest);
        else
            text_printf(expanded, "${%s}", name);
        free(name);
    }
    text_add_bytes(expanded, value);
}

static void add_login(struct reading *reading, const char *name, char *user, struct cursor token)
{
    struct setting *login = add_setting(reading->found, name, user);

    login->source = copy_string(reading->source);
    login->token = reading->wants_tokens ? cursor_copy(token) : NULL;
}

/* USER:PASSWORD. A user alone is no login, unless it is a token. */
static void add_basic_login(struct reading *reading, const char *name, struct cursor login)
{
    struct cursor password = login, user = login;
    bool has_password = cursor_take_until(&password, ":", &user) && is_password(password);

    if (has_password || looks_like_token(user))
        add_login(reading, name,
                  has_password && user.size && !git_may_hold_credential(user) ? cursor_copy(user) : NULL,
                  has_password ? password : user);
}

static void add_registry(struct user_settings *found, const char *name, char *url)
{
    found->registries = grow_array(found->registries, found->registry_count, sizeof *found->registries);
    found->registries[found->registry_count++] =
        (struct registry){copy_string(name), url, .place = found->setting_count};
}

static void add_url_login(struct reading *reading, const char *url, struct cursor written)
{
    struct text expanded = {0}, decoded = {0};

    written.size -= cursor_ends_with(written, "@");
    add_expanded(reading, &expanded, written);
    add_basic_login(
        reading, url,
        text_cursor(text_add_from_percent(&decoded, text_cursor(&expanded)) ? &decoded : &expanded));
    text_wipe(&decoded);
    text_wipe(&expanded);
}

static void add_clean_value(struct reading *reading, const char *name, struct cursor value, struct text *kept)
{
    /* Go takes a URL with no scheme. */
    if (is_of_kind(reading, KIND_REGISTRY, name) && !cursor_contains(value, "://"))
        take_login(&value);
    for (struct cursor before; cursor_take_until(&value, "://", &before);) {
        struct cursor login = take_login(&value);

        text_printf(kept, "%.*s://", CURSOR_FORMAT(before));

        size_t start = kept->size;
        add_clean_url(reading, kept, cursor_take_while(&value, is_in_url));
        if (!is_of_kind(reading, KIND_REGISTRY, name))
            continue;

        char *url =
            format_string("%s://%s", cursor_ends_with(before, "http") ? "http" : "https", kept->data + start);
        add_registry(reading->found, name, url);
        add_url_login(reading, url, login);
    }
    text_add_bytes(kept, value);
}

/* A login that names its host may be for a registry that only a project's settings name. */
static void add_host_of_login(struct reading *reading, const char *name)
{
    struct cursor rest = cursor_of(name), place;
    struct text url = {0};

    if (!(cursor_skip(&rest, "npm://") && cursor_take_until(&rest, "/:_", &place))
        && !(cursor_skip(&rest, "netrc:") && cursor_take_until(&rest, ".password", &place)))
        return;
    text_add(&url, "https://");
    add_clean_url(reading, &url, place);
    text_add(&url, "/");
    add_registry(reading->found, name, text_release(&url));
}

static void add_noted(struct reading *reading, const char *name, struct cursor written)
{
    struct text expanded = {0}, decoded = {0};

    add_expanded(reading, &expanded, written);

    struct cursor value = text_cursor(&expanded);
    if (is_of_kind(reading, KIND_BASE64, name) && text_add_from_base64(&decoded, value))
        value = text_cursor(&decoded);
    if (!is_of_kind(reading, KIND_LOGIN, name))
        add_setting(reading->found, name, cursor_copy(value));
    else if (is_of_kind(reading, KIND_BASIC, name) && cursor_contains(value, ":"))
        add_basic_login(reading, name, value);
    else if (setting_matches("*cargo*", name) && cursor_skip(&value, "Bearer "))
        add_login(reading, name, copy_string("Bearer"), value);
    else
        add_login(reading, name, NULL, value);
    if (is_of_kind(reading, KIND_LOGIN, name))
        add_host_of_login(reading, name);
    text_wipe(&decoded);
    text_wipe(&expanded);
}

static void add_root_paths(struct reading *reading, struct cursor paths)
{
    for (struct cursor item; cursor_take_item(&paths, ':', &item);) {
        const char *home = cursor_skip(&item, "~/") ? reading->boundary->user_home : NULL;
        char *path = format_string("%s%s%.*s", home ? home : "", home ? "/" : "", CURSOR_FORMAT(item));

        if (!strings_contain(&reading->root_paths, path))
            strings_add(&reading->root_paths, path);
        free(path);
    }
}

/* Whether a URL in the value, which may lack its scheme, is on one of the hosts. */
static bool leads_to_any(struct cursor value, const struct strings *patterns)
{
    bool does = false;

    for (; !does && patterns->count && value.size; cursor_take_at_most(&value, 1)) {
        struct cursor url = cursor_take_while(&value, is_in_url), scheme;

        cursor_take_until(&url, "://", &scheme);

        char *host = cursor_copy(cursor_take_while(&url, is_in_host));
        does = name_matches_any(host, (const char *const *)patterns->items);
        free(host);
    }
    return does;
}

static void add_replaced(struct reading *reading, const char *name, struct cursor value)
{
    const struct strings *rows = &reading->patterns[KIND_REPLACES];
    char *whole = format_string("%s=%.*s", name, CURSOR_FORMAT(value));

    for (size_t i = 0; i + 1 < rows->count; i += 2) {
        struct cursor rest = cursor_of(setting_matches(rows->items[i], whole) ? rows->items[i + 1] : ""),
                      host;
        struct strings hosts = {0};

        while (cursor_take_item(&rest, ',', &host))
            strings_adopt(&hosts, cursor_copy(host));
        if (!leads_to_any(value, &hosts))
            strings_add_all(&reading->found->replaced, &hosts);
        strings_free(&hosts);
    }
    free(whole);
}

/* Those for other folders would name the user's other projects. */
static bool is_override_here(const struct reading *reading, const char *name)
{
    const struct boundary *boundary = reading->boundary;
    struct cursor folder = cursor_of(name);

    return cursor_skip(&folder, "rustup:overrides.")
        && (path_is_within(boundary->workspace, folder.data)
            || path_is_within(folder.data, boundary->workspace));
}

static bool is_kept(const struct reading *reading, const char *name)
{
    return is_of_kind(reading, KIND_REGISTRY, name) || is_of_kind(reading, KIND_KEEP, name)
        || is_override_here(reading, name);
}

static void take_setting(void *owner, const char *key, struct cursor value, struct text *kept)
{
    struct reading *reading = owner;
    char *name = format_string("%s:%s", reading->tool, key);
    bool is_login = is_of_kind(reading, KIND_LOGIN, name);

    if (!is_login && is_kept(reading, name)) {
        add_clean_value(reading, name, value, kept);
        add_setting(reading->found, name, cursor_copy(setting_unquote(text_cursor(kept))));
        add_replaced(reading, name, setting_unquote(text_cursor(kept)));
    } else if (is_of_kind(reading, KIND_ROOTS, name)) {
        add_root_paths(reading, setting_unquote(value));
    } else if (is_login || is_of_kind(reading, KIND_NOTED, name)) {
        add_noted(reading, name, setting_unquote(value));
    }
    free(name);
}

/* Most variables are none of ours, which their first three letters show. */
static bool may_be_listed(const struct reading *reading, struct cursor variable)
{
    for (size_t kind = 0; variable.size >= 3 && kind < KIND_REPLACES; kind++) {
        for (size_t i = 0; i < reading->patterns[kind].count; i++) {
            const char *pattern = reading->patterns[kind].items[i];

            if (*pattern == 'e' && strncasecmp(pattern + strlen("env:"), variable.data, 3) == 0)
                return true;
        }
    }
    return false;
}

static void read_variables(struct reading *reading)
{
    /* Under `npm run` and npx, the npm_ variables hold the workspace's settings. */
    bool is_under_npm = getenv("npm_execpath") != NULL;

    reading->tool = "env";
    for (char **variable = environ; *variable; variable++) {
        struct cursor value = cursor_of(*variable), key;
        struct text kept = {0};

        if (!cursor_take_until(&value, "=", &key) || !may_be_listed(reading, key)
            || (is_under_npm && cursor_starts_with(key, "npm_")))
            continue;

        char *name = cursor_copy(key);
        reading->source = name;
        take_setting(reading, name, value, &kept);
        if (kept.size)
            strings_printf(&reading->found->variables, "%s=%s", name, text_string(&kept));
        text_free(&kept);
        free(name);
    }
}

static bool is_in_name(uint8_t byte)
{
    return byte != '/';
}

/* Allocated; empty where it starts with a variable that is not set, or a program that is missing. */
static char *expand(const struct boundary *boundary, struct cursor written)
{
    bool is_variable = cursor_skip(&written, "$"), is_program = cursor_skip(&written, "^");
    char *name = is_variable || is_program ? cursor_copy(cursor_take_while(&written, is_in_name)) : NULL;
    char *start = is_program ? boundary_find_program(boundary, name)
        : is_variable        ? copy_string(getenv(name))
                             : copy_string(cursor_skip(&written, "~") ? boundary->user_home : "");
    struct text path = {0};

    while (start && cursor_skip(&written, "/.."))
        replace_string(&start, folder_of(start));
    if (start && (!name || *start == '/')) {
        text_add(&path, start);
        text_add_from_percent(&path, written);
    }
    free(start);
    free(name);
    return text_release(&path);
}

static void read_file(struct reading *reading, char *const row[4])
{
    struct cursor sources = cursor_of(row[3]), source;

    for (bool is_read = false; !is_read && cursor_take_item(&sources, ',', &source);) {
        char *path = expand(reading->boundary, source),
             *target = expand(reading->boundary, cursor_of(row[2]));
        struct text content = {0};

        is_read = strcmp(path, "/dev/null") == 0 || user_file_read(reading->boundary, path, &content);
        /* A line of an earlier box's could name any host, and any of the user's variables as its login. */
        reading->hides_variables = content.size
            && (reading->wants_tokens || cursor_contains(text_cursor(&content), "${"))
            && !past_workspaces_exclude(reading->boundary, path);
        if (reading->hides_variables && reading->wants_tokens) {
            tell_user("%s is passed over, since a box could have written it", path);
        } else if (content.size) {
            struct settings_file *file = user_settings_file(reading->found, target);

            reading->tool = row[0];
            reading->source = path;
            settings_filter(row[1], text_cursor(&content), (struct settings_rule){take_setting, reading},
                            &file->content);
        }
        text_wipe(&content);
        free(target);
        free(path);
    }
}

/* Variables often name the system's own bundle or its folder, and those are not read again. */
static void read_roots(const struct reading *reading)
{
    const char *system = tls_platform_roots_path();
    struct text named = {0}, known = {0};

    for (size_t i = 0; i < reading->root_paths.count; i++) {
        const char *path = reading->root_paths.items[i];
        struct strings names = {0};

        if (!*path || (system && path_is_within(system, path))
            || user_file_read(reading->boundary, path, &named))
            continue;
        folder_list(path, &names);
        for (size_t j = 0; j < names.count; j++) {
            replace_string(&names.items[j], format_string("%s/%s", path, names.items[j]));
            user_file_read(reading->boundary, names.items[j], &named);
        }
        strings_free(&names);
    }
    if (named.size && system)
        user_file_read(reading->boundary, system, &known);
    pem_add_new_certificates(&reading->found->roots, text_cursor(&named), text_cursor(&known));
    text_wipe(&named);
    text_free(&known);
}

static void read_all(struct user_settings *settings, const struct boundary *boundary, bool wants_tokens)
{
    struct reading reading = {settings, boundary, wants_tokens};
    struct strings rows = {0};

    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        profile_words(TABLE, keywords[kind], &reading.patterns[kind]);
    profile_words(TABLE, "file", &rows);
    read_variables(&reading);
    for (size_t i = 0; i + 3 < rows.count; i += 4)
        read_file(&reading, &rows.items[i]);
    read_roots(&reading);
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        strings_free(&reading.patterns[kind]);
    strings_free(&reading.root_paths);
    strings_free(&rows);
}

void user_settings_read(struct user_settings *settings, const struct boundary *boundary)
{
    read_all(settings, boundary, false);
}

void user_settings_read_tokens(struct user_settings *settings, const struct boundary *boundary)
{
    read_all(settings, boundary, true);
}

const char *user_settings_get(const struct user_settings *settings, const char *pattern)
{
    for (size_t i = 0; i < settings->setting_count; i++)
        if (setting_matches(pattern, settings->settings[i].name))
            return settings->settings[i].value;
    return NULL;
}

struct settings_file *user_settings_file(struct user_settings *settings, const char *target)
{
    for (size_t i = 0; i < settings->file_count; i++)
        if (strcmp(settings->files[i].target, target) == 0)
            return &settings->files[i];
    settings->files = grow_array(settings->files, settings->file_count, sizeof *settings->files);
    settings->files[settings->file_count] = (struct settings_file){copy_string(target)};
    return &settings->files[settings->file_count++];
}

void user_settings_free(struct user_settings *settings)
{
    for (size_t i = 0; i < settings->setting_count; i++) {
        free(settings->settings[i].name);
        free(settings->settings[i].value);
        free(settings->settings[i].source);
        free(settings->settings[i].token);
    }
    for (size_t i = 0; i < settings->registry_count; i++) {
        free(settings->registries[i].setting);
        free(settings->registries[i].url);
        free(settings->registries[i].user);
    }
    for (size_t i = 0; i < settings->file_count; i++) {
        free(settings->files[i].target);
        text_free(&settings->files[i].content);
    }
    free(settings->settings);
    free(settings->registries);
    free(settings->files);
    strings_free(&settings->variables);
    strings_free(&settings->replaced);
    text_free(&settings->roots);
}
