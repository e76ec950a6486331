/* /usr/bin/sandbox-exec, with the options that we use. */
#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"
#include "tests/seatbelt/libsystem/sandbox.h"
#include "tests/seatbelt/programs/setting.h"

static _Noreturn void refuse_usage(void)
{
    fputs("Usage: sandbox-exec -p profile-string [-D key=value]... command [args]\n", stderr);
    exit(EX_USAGE);
}

static void add_parameter(struct strings *parameters, const char *assignment)
{
    struct cursor value = cursor_of(assignment), name;

    if (!cursor_take_until(&value, "=", &name))
        refuse_usage();
    strings_adopt(parameters, cursor_copy(name));
    strings_adopt(parameters, cursor_copy(value));
}

/* Leaves out what matches STAND_IN_OMIT, and adds STAND_IN_APPEND. */
static char *weaken(const char *profile)
{
    char *omitted = setting_find("STAND_IN_OMIT"), *appended = setting_find("STAND_IN_APPEND");
    struct text result = {0};
    regex_t pattern;
    regmatch_t match;

    if (omitted) {
        if (regcomp(&pattern, omitted, REG_EXTENDED | REG_NEWLINE) != 0)
            refuse_usage();
        for (; regexec(&pattern, profile, 1, &match, 0) == 0 && match.rm_eo; profile += match.rm_eo)
            text_add_bytes(&result, (struct cursor){profile, (size_t)match.rm_so});
        regfree(&pattern);
    }
    text_printf(&result, "%s\n%s", profile, appended ? appended : "");
    free(appended);
    free(omitted);
    return text_release(&result);
}

int main(int count, char **words)
{
    struct strings parameters = {0};
    char *profile = NULL, *message;

    for (int option; (option = getopt(count, words, "+p:D:")) != -1;) {
        if (option == 'p')
            replace_string(&profile, weaken(optarg));
        else if (option == 'D')
            add_parameter(&parameters, optarg);
        else
            refuse_usage();
    }
    if (!profile || optind == count)
        refuse_usage();
    if (sandbox_init_with_parameters(profile, 0, (const char *const *)parameters.items, &message) != 0) {
        int status = errno == EINVAL ? EX_DATAERR : EX_OSERR;

        fprintf(stderr, "sandbox-exec: %s\n", message);
        return status;
    }
    execvp(words[optind], words + optind);
    fprintf(stderr, "sandbox-exec: execvp() of '%s' failed: %s\n", words[optind], strerror(errno));
    return EX_OSERR;
}
