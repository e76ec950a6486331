/* What the user has told their tools outside the box: registries, versions and root certificates.
 * profiles/tool-settings.txt says what comes in. No credential is kept here, unless it is asked for. */
#pragma once

#include "launcher/paths/boundary.h"

struct setting {
    char *name;   /* as the table spells it. That of a URL's login is the URL without it */
    char *value;  /* without quotes. Of a login, only its user or scheme, or NULL */
    char *source; /* of a login, the file or variable that has it; else NULL */
    char *token;  /* of a login, from user_settings_read_tokens(); else NULL */
};

struct registry {
    char *setting; /* the name of the one that gives it */
    char *url;     /* with no login */
    char *user;    /* of its login, once it is known to have a key; or NULL */
    size_t place;  /* of that setting in `settings` */
};

struct settings_file {
    char *target; /* in the box's home */
    struct text content;
    bool is_folder; /* then `content` is empty, or names a store: the folder gets a link to each thing in that
                     */
};

/* The zero value is of a user who has set nothing. */
struct user_settings {
    struct setting *settings;
    struct registry *registries;
    struct settings_file *files;
    size_t setting_count, registry_count, file_count;
    struct strings variables; /* NAME=VALUE */
    struct strings replaced;  /* patterns for public hosts whose place a private registry takes */
    struct text roots;        /* PEM, of what the system's bundle lacks */
};

/* Reads no file that a box could have written. */
void user_settings_read(struct user_settings *settings, const struct boundary *boundary);
/* The same with the tokens, and only from files that no earlier box could write either. */
void user_settings_read_tokens(struct user_settings *settings, const struct boundary *boundary);
void user_settings_free(struct user_settings *settings);

/* Whether a name matches a pattern as the table writes them. */
bool setting_matches(const char *pattern, const char *name);
/* The value of the first setting that matches, or NULL. */
const char *user_settings_get(const struct user_settings *settings, const char *pattern);
/* The file for this target, which is added if there is none. It is there until the next one is added. */
struct settings_file *user_settings_file(struct user_settings *settings, const char *target);
