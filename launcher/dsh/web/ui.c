#include "launcher/dsh/web/ui.h"

#include "launcher/dsh/document.h"
#include "launcher/dsh/layer.h"
#include "launcher/run/browser.h"
#include "lib/base/embedded.h"
#include "lib/base/memory.h"

#define UI_PROXY_MODULE LAYER_FOLDER "/ui-proxy.mjs"

static const char setup_note[] =
    "Setup: the agent has no tools and no workspace. Add a provider under Settings, "
    "Models, and pick a model. To keep your changes, press Ctrl+C in the terminal.";

bool ui_read_port(uint16_t *port, struct error *error)
{
    struct cursor typed = cursor_trim(cursor_of(getenv("DSH_PORT")));
    uint64_t number = 0;

    if (typed.size && !(cursor_to_number(typed, 10, UINT16_MAX, &number) && number))
        return fail(error, "DSH_PORT must be a port from 1 to 65535; unset it for 3080, or a free one");
    *port = (uint16_t)number;
    return true;
}

static void add_asset_rows(cJSON *rows, const char *path)
{
    cJSON *more = document_parse(path, cursor_of(embedded_find(path)), NULL);

    while (more->child)
        cJSON_AddItemToArray(rows, cJSON_DetachItemViaPointer(more, more->child));
    cJSON_Delete(more);
}

/* Returns the plugin's config. */
static cJSON *add_plugin(cJSON *rows, const struct ui *ui, const char *id, const char *file)
{
    cJSON *insertion = cJSON_CreateObject();
    cJSON *plugin = layer_add_row(cJSON_AddArrayToObject(insertion, "insert"), id);
    char *module = format_string("%s/%s", ui->paths->files, file);

    cJSON_AddStringToObject(plugin, "name", module);
    cJSON_AddItemToArray(rows, insertion);
    free(module);
    return cJSON_AddObjectToObject(plugin, "config");
}

static void add_setup_rows(cJSON *rows, const struct ui *ui, const char *command)
{
    cJSON *config = add_plugin(rows, ui, "airlock-setup", LAYER_FOLDER "/setup.mjs");

    cJSON_AddItemToObject(config, "routes", provider_routes());
    cJSON_AddStringToObject(config, "command", command);
    cJSON_AddStringToObject(layer_configure(rows, "credentials"), "path", ui->credentials_path);
    add_asset_rows(rows, "launcher/dsh/web/assets/setup-rows.yaml");
}

static cJSON *build_rows(const struct ui *ui, const struct model *model)
{
    cJSON *rows = cJSON_CreateArray();
    cJSON *plugin = add_plugin(rows, ui, "airlock-ui-proxy", UI_PROXY_MODULE);
    cJSON *page = add_plugin(rows, ui, "airlock-page", LAYER_FOLDER "/page.mjs");
    char *command = choices_command(&ui->paths->places);

    cJSON_AddStringToObject(page, "command", command);
    cJSON_AddBoolToObject(page, "writable", ui->settings_path != NULL);
    if (model->built_in && !model->built_in->is_local)
        cJSON_AddStringToObject(page, "route", model->route);
    add_asset_rows(rows, "launcher/dsh/web/assets/rows.yaml");
    if (ui->settings_path) {
        cJSON_AddStringToObject(plugin, "title", "Setup");
        add_setup_rows(rows, ui, command);
    }
    free(command);
    return rows;
}

static void open_for_user(void *owner, const cJSON *ready)
{
    const struct ui *ui = owner;
    struct error error;

    tell_user("the web UI is at this URL, for you alone. %s",
              ui->settings_path ? "Press Ctrl+C when you are done, to keep your changes."
                                : "Settings are read-only; --setup changes them. Ctrl+C ends the run.");
    puts(json_string(ready, "ui_url"));
    fflush(stdout);
    if (!browser_open(&ui->paths->boundary, json_string(ready, "ui_ticket_url"), &error))
        tell_user("%s; open that URL yourself", error.text);
}

bool ui_prepare(struct ui *ui, const struct choices *choices, struct run_request *request,
                struct error *error)
{
    const char *project = ui->paths->places.project;
    cJSON *rows = build_rows(ui, &choices->model);
    struct launch launch = {.choices = choices,
                            .words = ui->words ? ui->words : &(struct strings){(char *[]){"web", NULL}, 1},
                            .rows = rows,
                            .settings_path = ui->settings_path,
                            .preload = UI_PROXY_MODULE,
                            .needs_no_model = ui->settings_path != NULL};
    bool done =
        ui_read_port(&request->proxy.ui_port, error) && launch_prepare(&launch, ui->paths, request, error);

    /* So that the user is asked about a server on this machine, which the box's own loopback would hide. */
    if (ui->settings_path) {
        strings_add(&request->box.environment, "NO_PROXY=");
        strings_add(&request->box.environment, "no_proxy=");
    }
    request->proxy.ui_title = project ? project : "dsh-airlock";
    request->proxy.ui_note = ui->settings_path ? setup_note : NULL;
    request->proxy.asks = true;
    request->hooks.on_started = open_for_user;
    request->hooks.owner = ui;
    cJSON_Delete(rows);
    return done;
}
