#include "launcher/run/browser_choice.h"

#include "lib/base/memory.h"

/* The first release of these that obeys a Connection-Allowlist. */
enum { FIRST_VERSION = 152, INFO_LIMIT = 1 << 20 };
static const char *const apps[] = {"Google Chrome.app", "Microsoft Edge.app", "Chromium.app"};

static bool is_recent(const char *app)
{
    char *path = format_string("%s/Contents/Info.plist", app);
    struct text info = {0};
    bool is_read = path_read(path, INFO_LIMIT, &info);
    struct cursor rest = text_cursor(&info), before;
    uint64_t version = 0;

    if (is_read && cursor_take_until(&rest, "<key>CFBundleShortVersionString</key>", &before)
        && cursor_take_until(&rest, "<string>", &before))
        cursor_to_number(cursor_take_while(&rest, byte_is_digit), 10, UINT32_MAX, &version);
    text_free(&info);
    free(path);
    return version >= FIRST_VERSION;
}

static char *find_app(const struct boundary *boundary, const char *above, const char *name)
{
    char *path = format_string("%s/Applications/%s", above, name),
         *app = boundary_resolve(boundary, path, NULL);

    if (app && !(boundary_is_trusted(boundary, app) && is_recent(app)))
        replace_string(&app, NULL);
    free(path);
    return app;
}

char *browser_choose_app(const struct boundary *boundary)
{
    char *app = NULL;

    for (size_t i = 0; i < COUNT_OF(apps) && !app; i++) {
        app = find_app(boundary, "", apps[i]);
        if (!app)
            app = find_app(boundary, boundary->user_home, apps[i]);
    }
    return app;
}
