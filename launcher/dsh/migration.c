#include "launcher/dsh/migration.h"

#include <sys/stat.h>
#include <unistd.h>

#include "launcher/dsh/choices.h"
#include "launcher/dsh/document.h"
#include "launcher/dsh/settings.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/keys/keystore.h"
#include "lib/process/helper.h"

enum { OLD_FILE_LIMIT = 1 << 20 };

static bool is_regular(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Every box gets a placeholder under each stored name, which would spoil a variable such as EDITOR. */
static bool is_named_like_a_key(const char *name)
{
    static const char *const marks[] = {"KEY", "TOKEN", "SECRET", "PASSWORD"};

    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (cursor_contains(cursor_of(name), marks[i]))
            return true;
    return false;
}

/* Whether the store now holds this very value. A key that is already there is never replaced. */
static bool store_key(const struct places *places, const cJSON *key, key_consent *consent)
{
    struct text stored = {0};

    if (!cJSON_IsString(key) || !is_named_like_a_key(key->string) || !rule_check_key_name(key->string, NULL))
        return false;
    if (!keystore_owns(places, key->string) && (!consent || consent(key->string))
        && keystore_set(places, key->string, cursor_of(key->valuestring), NULL))
        tell_user("moved %s out of the fake home, into the key store", key->string);

    bool is_stored =
        keystore_get(places, key->string, &stored) && cursor_equals(text_cursor(&stored), key->valuestring);
    text_wipe(&stored);
    return is_stored;
}

static bool store_keys(const struct places *places, const cJSON *keys, key_consent *consent)
{
    bool has_all = cJSON_IsObject(keys) || cJSON_IsNull(keys);

    for (const cJSON *key = cJSON_IsObject(keys) ? keys->child : NULL; key; key = key->next)
        has_all = store_key(places, key, consent) && has_all;
    return has_all;
}

static bool keep_copy(const struct places *places, const char *path, struct cursor content,
                      struct error *error)
{
    char *token = random_token(), *copy = format_string("%s/taken-over/%s", places->config, token);
    bool done = file_replace(copy, content, 0600, error);

    if (done)
        tell_user("not all of %s was stored: some entries are not keys, were not confirmed by you, or differ "
                  "from a stored key; the file is now %s",
                  path, copy);
    free(copy);
    free(token);
    return done;
}

struct key_move {
    const struct run_paths *paths;
    const char *path;
    document_reader *read;
    key_consent *consent;
};

static void move_keys_and_report(void *owner, int channel)
{
    const struct key_move *move = owner;
    const struct places *places = &move->paths->places;
    struct text content = {0};
    struct error error;
    bool done = file_read(move->path, OLD_FILE_LIMIT, &content, &error);
    struct reading reading = {move->path, text_cursor(&content)};
    cJSON *keys = done ? document_ask(move->paths, move->read, &reading, NULL) : NULL;

    done = done
        && (store_keys(places, keys, move->consent) || keep_copy(places, move->path, reading.source, &error));
    done = done
        && (unlink(move->path) == 0
            || fail_errno(&error, "cannot remove %s, whose keys are stored", move->path));
    message_send_outcome(channel, done, &error);
    cJSON_Delete(keys);
    text_wipe(&content);
}

/* cJSON frees copies of the keys that we cannot wipe, and a box's processes are forked from this one. So the
 * keys are stored by a process that then ends. */
static bool move_keys(const struct run_paths *paths, const char *path, document_reader *read,
                      key_consent *consent, struct error *error)
{
    struct helper_task task = {move_keys_and_report, &(struct key_move){paths, path, read, consent},
                               .keeps_terminal = true};

    return !is_regular(path) || helper_ask(&task, HELPER_TO_PARENT, MESSAGE_READY, NULL, error);
}

bool migration_move_credentials(const struct run_paths *paths, const char *path, key_consent *consent,
                                struct error *error)
{
    return move_keys(paths, path, read_credentials, consent, error);
}

/* A choice that we cannot follow is reported, and does not stop the start. */
static void import_choice(const struct places *places, const struct typed_choices *typed)
{
    const char *kind = typed->model ? "model" : "search", *name = typed->model ? typed->model : typed->search;
    struct choices choices = {0};
    struct error error;

    if (choices_have_saved(places, kind))
        return;
    if (!choices_save(&choices, places, typed, &error))
        tell_user("your earlier %s choice is not kept: %s", kind, error.text);
    else if (choices.search.url)
        tell_user("kept your %s choice: %s at %s", kind, name, choices.search.url);
    else
        tell_user("kept your %s choice: %s", kind, name);
    choices_free(&choices);
}

static void import_search(const struct run_paths *paths)
{
    char *path = format_string("%s/airlock.conf", paths->boundary.fake_home);
    struct text content = {0};

    if (is_regular(path) && file_read(path, OLD_FILE_LIMIT, &content, NULL)) {
        cJSON *choice =
            document_ask(paths, read_search_choice, &(struct reading){path, text_cursor(&content)}, NULL);

        if (json_string(choice, "search"))
            import_choice(&paths->places,
                          &(struct typed_choices){.search = json_string(choice, "search"),
                                                  .search_url = json_string(choice, "url")});
        cJSON_Delete(choice);
    }
    text_free(&content);
    free(path);
}

/* Only a built-in provider at its usual place: any other host is for the user to name. */
static void import_model(const struct run_paths *paths)
{
    cJSON *settings = settings_read(paths, NULL);
    const cJSON *selection = json_member(settings, "agent-default-model");
    const cJSON *routes = json_member(json_member(settings, "llm-pi-ai"), "providers");
    const char *route = json_string(selection, "provider"), *id = json_string(selection, "model");

    if (route && id) {
        const char *url = json_string(json_member(routes, route), "baseURL");
        char *label = format_string("%s/%s", provider_of_route(route), id);

        if (!url)
            import_choice(&paths->places, &(struct typed_choices){.model = label});
        else if (!choices_have_saved(&paths->places, "model"))
            tell_user(
                "your earlier model is %s at %s; to allow that host, name both with --model and --base-url",
                label, url);
        free(label);
    }
    cJSON_Delete(settings);
}

/* The files of keys are in the order in which dsh believes them. */
static bool migrate(const struct run_paths *paths, const char *mark, struct error *error)
{
    char *credentials = format_string("%s/.credentials.yaml", paths->dsh_settings);
    char *variables = format_string("%s/.env", paths->dsh_settings);
    bool are_moved = migration_move_credentials(paths, credentials, NULL, error)
        && move_keys(paths, variables, read_assignments, NULL, error);

    free(credentials);
    free(variables);
    if (!are_moved)
        return fail_within(error, "the box would see the keys in its home");
    import_search(paths);
    import_model(paths);
    return file_replace(mark, cursor_of(""), 0600, error);
}

bool migration_run(const struct run_paths *paths, struct error *error)
{
    /* The box can neither make nor remove a name in this folder. */
    char *mark = format_string("%s/.taken-over", paths->dsh_settings);
    bool done = is_regular(mark);

    if (!done) {
        int lock = folder_lock(paths->dsh_settings, error);

        done = lock >= 0 && (is_regular(mark) || migrate(paths, mark, error));
        descriptor_close(&lock);
    }
    free(mark);
    return done;
}
