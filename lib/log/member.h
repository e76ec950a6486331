/* Adds one member to a JSON object that already has one: a comma, the name and the value. */
#pragma once

#include "lib/base/string_list.h"
#include "lib/base/text.h"

/* Longer strings and lists are cut, and then end with "…". */
enum { MEMBER_STRING_LIMIT = 1024, MEMBER_LIST_LIMIT = 64, MEMBER_ITEM_LIMIT = 64 };

/* Opens the next object of an array, with its first member. */
void member_begin_item(struct text *json, const char *name, uint64_t number);

void member_add_number(struct text *json, const char *name, uint64_t number);
void member_add_flag(struct text *json, const char *name, bool value);
/* These are never cut. The string may be empty; an empty or NULL list adds nothing. */
void member_add_whole(struct text *json, const char *name, struct cursor bytes);
void member_add_whole_list(struct text *json, const char *name, const struct strings *list);
/* These add nothing for NULL, or for an empty value. */
void member_add_string(struct text *json, const char *name, const char *string);
void member_add_bytes(struct text *json, const char *name, struct cursor bytes);
void member_add_list(struct text *json, const char *name, const struct strings *list);
