#include "launcher/tools/trust.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

#include "certs/nss_store.h"
#include "certs/tls.h"
#include "certs/trust_store.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

#define MAVEN_VARIABLE "AIRLOCK_MAVEN_SETTINGS"

enum { BUNDLE_LIMIT = 16 << 20 };

/* Decoding them takes milliseconds, so they are kept, before a line that says what they were made from. */
static void read_system_entries(struct text *entries, const struct boundary *boundary)
{
    const char *bundle = tls_platform_roots_path();
    struct stat status;

    if (!bundle || stat(bundle, &status) != 0)
        return;

    char *path = format_string("%s/java-roots", boundary->state);
    char *stamp = format_string("%s %jd %jd.%ld\n", bundle, (intmax_t)status.st_size,
                                (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    struct text pem = {0};
    if (!file_read(path, BUNDLE_LIMIT, entries, NULL) || !cursor_ends_with(text_cursor(entries), stamp)) {
        bool is_read = file_read(bundle, BUNDLE_LIMIT, &pem, NULL);

        text_free(entries);
        java_store_add_entries(entries, text_cursor(&pem));
        text_add(entries, stamp);
        if (is_read)
            BEST_EFFORT(file_replace(path, text_cursor(entries), 0600, NULL));
    }
    text_resize(entries, entries->size - strlen(stamp));
    text_free(&pem);
    free(stamp);
    free(path);
}

/* The JVM takes quotes as a shell does, but knows no backslash. */
static void add_path_option(struct text *options, const char *name, const char *path)
{
    const char *quote = !strpbrk(path, " \t\n'\"") ? "" : strchr(path, '"') ? "'" : "\"";

    text_printf(options, " -D%s=%s%s%s", name, quote, path, quote);
}

static void add_proxy_options(struct text *options, uint16_t port, struct java_proxy proxy)
{
    struct cursor exceptions = cursor_of(proxy.exceptions), password = cursor_of(proxy.credential), user,
                  host;
    bool has_login = cursor_take_until(&password, ":", &user);

    for (const char *const *scheme = (const char *[]){"http", "https", NULL}; *scheme; scheme++) {
        text_printf(options, " -D%s.proxyHost=127.0.0.1 -D%s.proxyPort=%u", *scheme, *scheme, port);
        if (has_login)
            text_printf(options, " -D%s.proxyUser=%.*s -D%s.proxyPassword=%.*s", *scheme, CURSOR_FORMAT(user),
                        *scheme, CURSOR_FORMAT(password));
    }
    text_add(options, " -Dhttp.nonProxyHosts=");
    while (cursor_take_item(&exceptions, ',', &host))
        text_printf(options, "%.*s%s", CURSOR_FORMAT(host), exceptions.size ? "|" : "");
}

/* Maven takes a proxy's password only from its settings. */
static void plan_maven_proxy(struct box_plan *plan, struct java_proxy proxy)
{
    struct cursor password = cursor_of(proxy.credential), user = {0};
    char *path = format_string("%s/maven-settings.xml", plan->files);
    struct text settings = {0};

    cursor_take_until(&password, ":", &user);
    text_add(&settings, "<settings><proxies>\n");
    for (const char *const *scheme = (const char *[]){"http", "https", NULL}; *scheme; scheme++)
        text_printf(&settings,
                    "<proxy><id>%s</id><protocol>%s</protocol><host>127.0.0.1</host><port>%u</port>"
                    "<username>%.*s</username><password>%.*s</password></proxy>\n",
                    *scheme, *scheme, plan->proxy_port, CURSOR_FORMAT(user), CURSOR_FORMAT(password));
    text_add(&settings, "</proxies></settings>\n");
    plan_adopt_file(plan, path, &settings);
    plan_printf_variable(plan, MAVEN_VARIABLE "=%s", path);
    free(path);
}

/* Much Java code looks up the machine's own name, and only the Mac's resolver knows that. */
static void plan_java_hosts(struct box_plan *plan, struct text *options)
{
    char *path = format_string("%s/hosts", plan->files);
    struct utsname machine;
    struct text hosts = {0};

    text_printf(&hosts, "127.0.0.1 localhost %s\n", uname(&machine) == 0 ? machine.nodename : "");
    BEST_EFFORT(file_read("/etc/hosts", BUNDLE_LIMIT, &hosts, NULL));
    plan_adopt_file(plan, path, &hosts);
    add_path_option(options, "jdk.net.hosts.file", path);
    free(path);
}

void trust_plan_java(struct box_plan *plan, const struct boundary *boundary, const char *extra_roots,
                     struct java_proxy proxy)
{
    char *path = format_string("%s/roots.p12", plan->files);
    struct text store = {0}, options = {0};

    read_system_entries(&store, boundary);
    java_store_add_entries(&store, cursor_of(extra_roots));
    java_store_finish(&store);
    plan_adopt_file(plan, path, &store);
    add_path_option(&options, "javax.net.ssl.trustStore", path);
    add_proxy_options(&options, plan->proxy_port, proxy);

    /* On macOS, Java asks the system for these folders, and Seatbelt cannot name an IPv4 address as IPv6 has
     * it. */
    if (proxy.credential) {
        add_path_option(&options, "user.home", plan->home);
        add_path_option(&options, "java.io.tmpdir", plan->temp);
        text_add(&options,
                 " -Djava.net.preferIPv4Stack=true -Djdk.http.auth.tunneling.disabledSchemes="
                 " -XX:-UsePerfData");
        plan_java_hosts(plan, &options);
        plan_maven_proxy(plan, proxy);
    }
    plan_printf_variable(plan, "JAVA_TOOL_OPTIONS=%s", text_string(&options) + 1);
    text_free(&options);
    free(path);
}

void trust_plan_chromium(struct box_plan *plan, const char *extra_roots)
{
    char *path = format_string("%s/nss/cert9.db", plan->files);
    struct text store = {0};

    nss_store_make(&store, cursor_of(extra_roots));
    plan_adopt_file(plan, path, &store);
    free(path);
}

void trust_add_maven_file(struct user_settings *settings)
{
    text_add(&user_settings_file(settings, ".mavenrc")->content,
             "[ -z \"$" MAVEN_VARIABLE "\" ] || set -- --global-settings \"$" MAVEN_VARIABLE "\" \"$@\"\n");
}

void trust_add_chromium_file(struct user_settings *settings, const struct box_plan *plan)
{
    text_printf(&user_settings_file(settings, ".pki/nssdb/pkcs11.txt")->content,
                "library=libsoftokn3.so\nname=dsh-airlock\n"
                "parameters=configdir='sql:%s/nss' flags=readOnly,noKeyDB tokenDescription='dsh-airlock'\n\n",
                plan->files);
}
