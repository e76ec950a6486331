#include "lib/ipc/message.h"

#include <string.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/ipc/frame.h"

struct member with_json(const char *name, cJSON *value)
{
    return (struct member){name, value};
}

struct member with_text(const char *name, const char *text)
{
    return with_json(name, text ? cJSON_CreateString(text) : NULL);
}

struct member with_texts(const char *name, const struct strings *texts)
{
    cJSON *list = cJSON_CreateArray();

    for (size_t i = 0; i < texts->count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateString(texts->items[i]));
    return with_json(name, list);
}

struct member with_count(const char *name, uint64_t count)
{
    return with_json(name, cJSON_CreateNumber((double)count));
}

struct member with_flag(const char *name, bool flag)
{
    return with_json(name, cJSON_CreateBool(flag));
}

struct member with_fd(int fd)
{
    return (struct member){"fd", .fd = fd};
}

/* In place, and at any depth. */
static void encode(cJSON *value)
{
    struct text encoded = {0};

    for (cJSON *child = value->child; child; child = child->next)
        encode(child);
    if (cJSON_IsString(value) && !cursor_is_utf8(cursor_of(value->valuestring))) {
        text_add_base64(&encoded, cursor_of(value->valuestring));
        replace_string(&value->valuestring, NULL);
        value->type = cJSON_Object;
        cJSON_AddStringToObject(value, "base64", text_string(&encoded));
    }
    text_free(&encoded);
}

/* What is not base64, or holds a NUL, stays an object and so fits no string's place. */
static void decode(cJSON *value)
{
    const char *encoded = json_string(value, "base64");
    struct text bytes = {0};

    if (encoded && text_add_from_base64(&bytes, cursor_of(encoded))
        && strlen(text_string(&bytes)) == bytes.size) {
        cJSON_Delete(value->child);
        value->child = NULL;
        value->type = cJSON_String;
        value->valuestring = text_release(&bytes);
    }
    for (cJSON *child = value->child; child; child = child->next)
        decode(child);
    text_free(&bytes);
}

bool message_send(int channel, enum message_type type, const struct member *members)
{
    cJSON *body = cJSON_CreateObject();
    int fd = -1;

    cJSON_AddStringToObject(body, "type", message_type_names[type]);
    for (; members->name; members++) {
        if (strcmp(members->name, "fd") == 0)
            fd = members->fd;
        cJSON_AddItemToObject(body, members->name, members->value);
    }
    encode(body);

    char *json = cJSON_PrintUnformatted(body);
    cJSON_Delete(body);

    bool is_sent = frame_send(channel, cursor_of(json), fd);
    cJSON_free(json);
    return is_sent;
}

bool message_send_outcome(int channel, bool is_done, const struct error *error)
{
    return MESSAGE_SEND(channel, is_done ? MESSAGE_READY : MESSAGE_ERROR,
                        with_text("text", is_done ? NULL : error->text));
}

static struct message parse(struct cursor json, int fd, enum route route)
{
    struct message message = {.body = json.size ? json_parse(json, NULL) : NULL, .fd = fd};

    if (message.body)
        decode(message.body);
    message.type = protocol_check(route, message.body, fd >= 0);
    if (!message.type)
        message_free(&message);
    return message;
}

struct message message_parse(struct cursor json, enum route route)
{
    return parse(json, -1, route);
}

struct message message_receive(int channel, enum route route)
{
    struct text json = {0};
    int fd = -1;

    frame_receive(channel, &json, &fd);

    struct message message = parse(text_cursor(&json), fd, route);
    text_free(&json);
    return message;
}

bool message_expect(int channel, enum route route, enum message_type type, struct message *message,
                    const char *if_silent, struct error *error)
{
    struct message got = message_receive(channel, route);
    bool is_wanted = got.type == type
        || fail(error, "%s", got.type == MESSAGE_ERROR ? json_string(got.body, "text") : if_silent);

    if (message)
        *message = got;
    else
        message_free(&got);
    return is_wanted;
}

int message_receive_fd(int channel, enum route route, enum message_type type)
{
    struct message message = message_receive(channel, route);
    int fd = message.type == type ? message_take_fd(&message) : -1;

    message_free(&message);
    return fd;
}

void message_texts(const struct message *message, const char *name, struct strings *texts)
{
    const cJSON *item;

    cJSON_ArrayForEach (item, json_member(message->body, name))
        strings_add(texts, item->valuestring);
}

int message_take_fd(struct message *message)
{
    int fd = message->fd;

    message->fd = -1;
    return fd;
}

void message_free(struct message *message)
{
    if (message->fd >= 0)
        close(message->fd);
    cJSON_Delete(message->body);
    *message = (struct message){.fd = -1};
}
