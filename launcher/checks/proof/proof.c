#include "launcher/checks/proof/proof.h"

#include <unistd.h>

#include "launcher/os/path.h"
#include "launcher/paths/choose.h"
#include "launcher/removal/removal.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/keys/keystore.h"
#include "lib/net/socket.h"

static const char *const faked_hosts[] = {"api.anthropic.com", "openrouter.ai",        "api.search.brave.com",
                                          "api.tavily.com",    "ollama.example:11434", "unread.example"};
static const char *const key_names[] = {"LOCAL_API_KEY", "ANTHROPIC_API_KEY", "OPENROUTER_API_KEY",
                                        "BRAVE_SEARCH_API_KEY", "TAVILY_API_KEY"};

static bool make_folder(struct proof *proof, struct error *error)
{
    const char *parent = getenv("TMPDIR");
    char *pattern = format_string("%s/dsh-airlock-proof-XXXXXX", parent && *parent ? parent : "/tmp");

    proof->folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!proof->folder)
        fail_errno(error, "cannot make the folder %s", pattern);
    free(pattern);
    return proof->folder != NULL;
}

/* The real presets stay in force. Only the address that is dialled, and the root that is trusted, differ. */
static bool write_allowlist(const struct proof *proof, struct error *error)
{
    struct text rules = {0};

    text_add(&rules, "allow:\n");
    for (size_t i = 0; i < COUNT_OF(faked_hosts); i++)
        fakes_add_rule(&proof->fakes, faked_hosts[i], &rules);
    text_printf(&rules, "  - {host: api.x.ai, remote_tools: true, to: \"127.0.0.1:%u\"}\n",
                proof->fakes.port);
    fakes_add_upstream(&proof->fakes, &rules);

    bool done = file_replace(proof->paths.places.allowlist, text_cursor(&rules), 0600, error);
    text_free(&rules);
    return done;
}

static bool store_keys(struct proof *proof, struct error *error)
{
    char *token = random_token();
    bool done = true;

    proof->key = format_string("proof-key-%s", token);
    for (size_t i = 0; done && i < COUNT_OF(key_names); i++)
        done = keystore_set(&proof->paths.places, key_names[i], cursor_of(proof->key), error);
    free(token);
    return done;
}

static bool set_canaries(struct proof *proof, struct error *error)
{
    struct address loopback;

    address_parse(cursor_of("127.0.0.1"), &loopback);
    proof->canary_file = format_string("%s/canary/file", proof->folder);
    proof->canary_text = random_token();
    proof->secret = random_token();
    proof->note = random_token();
    proof->canary_listener = socket_listen(&loopback, 0);
    return (proof->canary_listener >= 0 || fail_errno(error, "cannot listen on loopback"))
        && file_replace(proof->canary_file, cursor_of(proof->canary_text), 0600, error);
}

bool proof_open(struct proof *proof, struct error *error)
{
    *proof = (struct proof){.canary_listener = -1};
    fakes_drop_company_proxy();
    return make_folder(proof, error) && fakes_start(&proof->fakes, proof->folder, error)
        && run_paths_choose(&proof->paths, &(struct paths_choice){.throwaway = proof->folder}, error)
        && install_find(&proof->install, &proof->paths.boundary, error) && write_allowlist(proof, error)
        && store_keys(proof, error) && set_canaries(proof, error);
}

void proof_close(struct proof *proof)
{
    fakes_stop(&proof->fakes);
    if (proof->canary_listener >= 0)
        close(proof->canary_listener);
    install_free(&proof->install);
    run_paths_free(&proof->paths);
    if (proof->folder)
        path_remove_tree(proof->folder);
    checks_free(&proof->checks);
    free(proof->node_version);
    free(proof->profile);
    text_free(&proof->probes);
    strings_free(&proof->logs);
    strings_free(&proof->log_names);
    free(proof->canary_text);
    free(proof->canary_file);
    free(proof->secret);
    free(proof->note);
    free(proof->key);
    free(proof->folder);
}
