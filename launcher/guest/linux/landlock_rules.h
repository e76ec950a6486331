/* What Landlock adds to a Linux box's mounts. launcher/sandbox/linux/rights_linux.c says how the two divide
 * the work. */
#pragma once

#include "launcher/guest/backend.h"

/* Keeps this process and its children from writing elsewhere, signalling outsiders and reaching their Unix
 * sockets, each as far as this kernel can. */
MUST_CHECK bool landlock_rules_confine(const struct guest_rules *rules, struct error *error);
/* From now on this thread and its children may create, delete and execute only where a rule allows it. */
MUST_CHECK bool landlock_rules_enforce(const struct rights *rights, struct error *error);

/* Whether mounts alone cannot enforce this rule. */
bool rule_needs_landlock(const struct path_rule *rule);
bool rule_writes_but_denies(const struct path_rule *rule, unsigned right);
/* Whether they allow a deletion that Landlock cannot, which the mediator must then make. */
bool rights_need_deleter(const struct rights *rights);
/* Also true where the kernel, before 5.8, does not say. */
bool is_mount_point(const char *path);
