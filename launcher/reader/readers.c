#include "launcher/reader/readers.h"

#include <string.h>

#include "launcher/permissions/listing.h"
#include "launcher/reader/required_rights.h"
#include "lib/base/memory.h"

void read_requests(void *owner, int channel)
{
    for (struct message request; (request = message_receive(channel, DSH_TO_BROKER)).type;
         message_free(&request)) {
        struct member *members = allocate(cJSON_GetArraySize(request.body) * sizeof *members),
                      *next = members;

        for (const cJSON *value = request.body->child; value; value = value->next)
            if (strcmp(value->string, "type") != 0)
                *next++ = with_json(value->string, cJSON_Duplicate(value, true));
        message_send(channel, request.type, members);
        free(members);
    }
}

/* The box must not learn where a link that it cannot see leads, so a program is named only if PATH has it. */
static char *name_for_agent(struct required_rights *required, const struct permission_rule *rule)
{
    struct strings paths = {0};
    bool is_known = rule->rights[PERMISSION_ALLOW] != RIGHT_EXECUTE
        || boundary_is_writable(required->boundary, rule->subject);

    if (!is_known)
        programs_find(&required->programs, path_name(rule->subject), &paths);
    is_known |= strings_contain(&paths, rule->subject);
    strings_free(&paths);
    return strcmp(rule->subject, EVERY_COMMAND) == 0 ? copy_string("any command")
        : is_known                                   ? permissions_spell(required->boundary, rule)
                                                     : copy_string("a program that is not on PATH");
}

static struct member with_needs(const char *name, const struct permissions *needs)
{
    cJSON *list = cJSON_CreateArray();

    for (size_t i = 0; i < needs->count; i++) {
        cJSON *need = cJSON_CreateObject();

        cJSON_AddStringToObject(need, "subject", needs->rules[i].subject);
        cJSON_AddNumberToObject(need, "rights", needs->rules[i].rights[PERMISSION_ALLOW]);
        cJSON_AddItemToArray(list, need);
    }
    return with_json(name, list);
}

/* The summary is for the agent: "delete for ./build; run, network for git push". */
static void send_needs(int channel, struct required_rights *required)
{
    struct text summary = {0};

    for (size_t i = 0; i < required->asked.count; i++) {
        char *subject = name_for_agent(required, &required->asked.rules[i]);

        text_add(&summary, i ? "; " : "");
        right_names_add(&summary, required->asked.rules[i].rights[PERMISSION_ALLOW]);
        text_printf(&summary, " for %s", subject);
        free(subject);
    }
    MESSAGE_SEND(channel, MESSAGE_NEEDS, with_needs("asked", &required->asked),
                 with_needs("implied", &required->implied), with_text("summary", text_string(&summary)));
    text_free(&summary);
}

static void read_line(const struct rules_task *task, const struct message *command, int channel)
{
    struct strings words = {0};
    struct required_rights required = {task->boundary, task->permissions, .programs = {task->boundary}};
    struct script script = {task->parser, task->boundary->home};
    struct error error;

    message_texts(command, "command", &words);

    char *folder = path_resolve(json_string(command->body, "folder"), NULL, &error);
    bool is_read = folder
        && (script_add_command(&script, words.items, words.count, folder, &error)
            || fail_within(&error, "it cannot be read, so fix it or put it in a file"));

    if (is_read && required_rights_of_script(&required, &script, folder, &error))
        send_needs(channel, &required);
    else
        message_send_outcome(channel, false, &error);
    required_rights_free(&required);
    script_free(&script);
    strings_free(&words);
    free(folder);
}

/* An "always" does not reach dsh's box, which must still read through a command. */
static enum permission read_permission_of_dsh(const struct permissions *permissions, const char *path)
{
    struct ruling ruling = permissions_for_path(permissions, path, RIGHT_READ);

    return ruling.rule && !ruling.rule->line && !ruling.rule->is_preset ? PERMISSION_ASK : ruling.permission;
}

/* A command's box is built anew once such a path is there, and dsh's cannot be. */
static bool meets_missing_rule(const struct rights *missing, const char *path, bool is_search)
{
    struct stat status;

    for (const struct path_rule *rule = missing->rules; rule && rule < missing->rules + missing->count;
         rule++)
        if (is_search ? rule->denied & RIGHT_READ && path_is_within(rule->path, path)
                    && path_status(rule->path, &status)
                      : rule->denied && path_is_within(path, rule->path))
            return true;
    return false;
}

static void read_path(const struct rules_task *task, const struct message *use, int channel)
{
    const cJSON *body = use->body;
    const char *path = json_string(body, "path");

    if (use->type == MESSAGE_USE && meets_missing_rule(task->missing, path, json_flag(body, "is_search")))
        MESSAGE_SEND(channel, MESSAGE_ERROR,
                     with_text("text", "a rule covers a path here that was missing when this run began"));
    else
        MESSAGE_SEND(channel, MESSAGE_REPLY,
                     with_text("read", permission_names[read_permission_of_dsh(task->permissions, path)]));
}

void read_against_rules(void *task, int channel)
{
    for (struct message order; (order = message_receive(channel, BROKER_TO_READER)).type;
         message_free(&order))
        (order.type == MESSAGE_COMMAND ? read_line : read_path)(task, &order, channel);
}
