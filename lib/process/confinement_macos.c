/* Seatbelt, applied to this process. */
#include <stdlib.h>
#include <sys/resource.h>

#include "lib/process/confinement.h"

#include "lib/base/memory.h"
#include "lib/base/profile.h"
#include "lib/base/text.h"

/* In libSystem since 10.7, though no public header declares them. */
int sandbox_init_with_parameters(const char *profile, uint64_t flags, const char *const parameters[],
                                 char **message);
void sandbox_free_error(char *message);

/* Paths go in as parameters, so none is quoted into the text. */
static void add_rules(struct text *profile, struct strings *parameters, const char *operations,
                      const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        text_printf(profile, "(allow %s (subpath (param \"PATH_%zu\")))\n", operations, parameters->count);
        strings_printf(parameters, "PATH_%zu", parameters->count);
        strings_add(parameters, paths->items[i]);
    }
}

bool confinement_enforce(const struct confinement *confinement, struct error *error)
{
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) != 0)
        return fail_errno(error, "cannot turn core dumps off");

    const char *named = confinement->home ? confinement->home : getenv("HOME");
    char *home = named ? realpath(named, NULL) : NULL, *message = NULL;
    struct strings parameters = {0};
    struct text profile = {0};

    strings_add(&parameters, "HOME");
    strings_add(&parameters, home ? home : "/Users");
    text_add(&profile, profile_text("confinement/macos.sb"));
    if (!confinement->has_network)
        text_add(&profile, "(deny network* mach-lookup)\n");
    if (confinement->walks_folders || confinement->follows_paths)
        text_add(&profile, "(allow file-read-data (vnode-type DIRECTORY))\n");
    if (confinement->program) {
        text_add(&profile, "(allow process-fork)\n");
        add_rules(&profile, &parameters, "process-exec file-read-data",
                  &(struct strings){(char *[]){(char *)confinement->program}, 1});
    }
    add_rules(&profile, &parameters, "file-read-data", &confinement->readable);
    add_rules(&profile, &parameters, "file-read-data file-write*", &confinement->writable);

    bool is_confined =
        sandbox_init_with_parameters(profile.data, 0, (const char *const *)parameters.items, &message) == 0
        || fail(error, "Seatbelt: %s", message ? message : "the profile was rejected");
    if (message)
        sandbox_free_error(message);
    text_free(&profile);
    strings_free(&parameters);
    free(home);
    return is_confined;
}
