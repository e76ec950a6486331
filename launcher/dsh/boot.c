#include "launcher/dsh/boot.h"

#include "launcher/dsh/layer.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/embedded.h"
#include "lib/base/memory.h"

#define LAYER_FILE LAYER_FOLDER "/layer.json"

static void add_assets(struct box_request *request)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        struct cursor rest = cursor_of(file->path);

        if (cursor_skip(&rest, "launcher/dsh/plugins/")) {
            char *name = format_string(LAYER_FOLDER "/%s", rest.data);

            box_request_add_file(request, name, file->content);
            free(name);
        }
    }
}

static void add_profile(const struct boot *boot, struct box_request *request)
{
    const struct invocation *invocation = &boot->invocation;

    if (!boot->takes_bare_profile)
        strings_add(&request->command, "--profile");
    strings_add(&request->command, invocation->profile);
    for (size_t i = 0; i < invocation->patches.count; i++) {
        strings_add(&request->command, "--patch");
        strings_add(&request->command, invocation->patches.items[i]);
    }
    box_request_add_file(request, LAYER_FILE, boot->layer_text);
    strings_add(&request->command, "--patch");
    strings_printf(&request->command, "%s/" LAYER_FILE, boot->paths->files);
}

void boot_turn_off(struct boot *boot)
{
    layer_turn_off(boot->layer, &boot->turned_off);
    replace_string(&boot->layer_text, cJSON_Print(boot->layer));
}

void boot_add_node(const struct boot *boot, struct box_request *request)
{
    add_assets(request);
    strings_add(&request->tools, boot->install.node);
    strings_add(&request->command, boot->install.node);
    /* Or Node calls its proxy support experimental at each start. */
    strings_add(&request->command, "--disable-warning=UNDICI-EHPA");
    /* Or any process in the box could open a debugger on dsh. */
    strings_add(&request->command, "--disable-sigusr1");
    /* Or a package that dsh does without could be planted in ~/.node_modules, which commands write. */
    strings_add(&request->command, "--no-global-search-paths");
}

static void add_preload(const struct boot *boot, const char *name, struct box_request *request)
{
    strings_printf(&request->command, "--import=%s/%s", boot->paths->files, name);
}

void boot_add_command(const struct boot *boot, const char *preload, struct box_request *request)
{
    boot_add_node(boot, request);
    strings_printf(&request->environment, "DSH_HOME=%s", boot->paths->dsh_home);
    strings_add(&request->readable, boot->install.modules);
    add_preload(boot, LAYER_FOLDER "/no-workspace-env.mjs", request);
    if (boot->invocation.profile) {
        add_preload(boot, LAYER_FOLDER "/child-processes.mjs", request);
        add_preload(boot, LAYER_FOLDER "/own-proxy.mjs", request);
    }
    if (backend->reports_denials)
        add_preload(boot, LAYER_FOLDER "/seatbelt.mjs", request);
    if (preload)
        add_preload(boot, preload, request);
    add_preload(boot, LAYER_FOLDER "/profile-root.mjs", request);
    strings_add(&request->command, boot->install.script);
    if (boot->invocation.profile)
        add_profile(boot, request);
}
