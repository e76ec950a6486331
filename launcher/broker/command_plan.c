#include "launcher/broker/command_plan.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/base/profile.h"

static void leave_out_dsh(struct box_plan *plan, const struct boundary *boundary)
{
    char *own = format_string("%s/.dsh", boundary->home),
         *settings = format_string("%s/.dsh", boundary->fake_home);
    struct strings shown = {0};

    for (size_t i = plan->path_count; i-- > 0;) {
        if (path_is_within(plan->paths[i].path, own)) {
            free(plan->paths[i].path);
            plan->paths[i] = plan->paths[--plan->path_count];
        }
    }
    plan_set(plan, own, BOX_HIDDEN, BOX_FOLDER);
    plan_set(plan, settings, BOX_HIDDEN, BOX_FOLDER);
    profile_words("home.txt", "commands", &shown);
    for (size_t i = 0; i < shown.count; i++) {
        char *path = format_string("%s/%s", boundary->fake_home, shown.items[i]);
        char *link = format_string("%s/%s", boundary->home, shown.items[i]);

        plan_set(plan, path, BOX_READ, BOX_FOLDER);
        plan_add_links(plan, &(struct links){{&link, 1}, {&path, 1}});
        free(link);
        free(path);
    }
    strings_free(&shown);
    free(settings);
    free(own);
}

void command_basis_make(struct command_basis *basis, const struct box_plan *plan,
                        const struct box_config *config)
{
    *basis = (struct command_basis){.config = *config, .request = {.passed = config->request->passed}};
    basis->config.request = &basis->request;
    plan_copy(&basis->plan, plan);
    basis->plan.role = BOX_COMMANDS;
    leave_out_dsh(&basis->plan, config->rules.boundary);
}

void command_basis_free(struct command_basis *basis)
{
    plan_free(&basis->plan);
}

/* Since the run began, what an entry names may have gone, or become something else. */
static void look_again(struct box_plan *plan)
{
    for (struct box_path *entry = plan->paths; entry < plan->paths + plan->path_count; entry++) {
        struct stat status;

        if (!path_status(entry->path, &status) || (S_ISLNK(status.st_mode) && entry->kind != BOX_LINK))
            entry->kind = BOX_MISSING;
        else if (entry->kind != BOX_MISSING && !S_ISLNK(status.st_mode)
                 && (entry->kind != BOX_SPECIAL || S_ISDIR(status.st_mode)))
            entry->kind = S_ISDIR(status.st_mode) ? BOX_FOLDER : BOX_FILE;
    }
}

bool command_plan_make(struct command_plan *made, const struct command_basis *basis,
                       struct command_terms terms, struct error *error)
{
    struct box_config config = basis->config;
    cJSON *ready = cJSON_Duplicate(config.ready, true);

    if (ready && terms.ticket) {
        cJSON_DeleteItemFromObject(ready, "credential");
        cJSON_AddStringToObject(ready, "credential", terms.ticket);
    }
    config.ready = ready;
    config.rules.rights = terms.rights;
    config.rules.is_read_only = terms.is_read_only;
    plan_copy(&made->plan, &basis->plan);
    made->plan.files = made->files = backend->files_folder();
    look_again(&made->plan);

    bool is_made = box_config_complete(&made->plan, &config, error);
    cJSON_Delete(ready);
    return is_made;
}

void command_plan_free(struct command_plan *made)
{
    plan_free(&made->plan);
    free(made->files);
}

char *command_terms_mark(struct command_terms terms)
{
    struct text mark = {0};

    text_add_number(&mark, terms.rights && terms.rights->is_offline);
    for (size_t i = 0; terms.rights && i < terms.rights->count; i++) {
        const struct path_rule *rule = &terms.rights->rules[i];

        text_printf(&mark, " %u %u %zu %s", rule->allowed, rule->denied, strlen(rule->path), rule->path);
        if (backend->mark_rule)
            backend->mark_rule(&mark, rule);
    }
    return text_release(&mark);
}
