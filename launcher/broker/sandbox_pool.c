#include "launcher/broker/sandbox_pool.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "lib/base/random.h"

enum { COMMAND_BOX_LIMIT = 64, SEND_TIMEOUT_S = 5 };

struct command_box {
    LIST_ENTRY(command_box) link;
    struct sandbox_pool *pool;
    struct command_plan made;
    struct box box;
    char *mark, *ticket;
    struct event *readable;
    struct descriptors handed; /* macOS can drop a socket that is open only on its way to another process */
};

static void tell_proxy(const struct command_box *command_box, bool is_valid)
{
    MESSAGE_SEND(command_box->pool->proxy_channel, MESSAGE_TICKET,
                 with_text("credential", command_box->ticket), with_flag("valid", is_valid));
}

static void end_command_box(struct command_box *command_box)
{
    struct sandbox_pool *pool = command_box->pool;

    if (command_box->ticket)
        tell_proxy(command_box, false);
    if (command_box->readable)
        event_free(command_box->readable);
    box_end(&command_box->box);
    for (size_t i = 0; i < COUNT_OF(pool->standing); i++)
        if (pool->standing[i] == command_box)
            pool->standing[i] = NULL;
    LIST_REMOVE(command_box, link);
    pool->count--;
    descriptors_close(&command_box->handed);
    command_plan_free(&command_box->made);
    free(command_box->mark);
    free(command_box->ticket);
    free(command_box);
}

static void on_readable(evutil_socket_t channel, short what, void *owner)
{
    struct command_box *command_box = owner;
    struct descriptors *handed = &command_box->handed;
    char receipt;

    if (read(channel, &receipt, 1) != 1 || !handed->count) {
        end_command_box(command_box);
        return;
    }
    close(handed->items[0]);
    memmove(handed->items, handed->items + 1, --handed->count * sizeof *handed->items);
}

/* A new mount point in the shared temp folder would be made where running commands can put a link. */
static bool check_way(struct sandbox_pool *pool, const struct box_plan *plan, const char *path,
                      struct error *error)
{
    char *top = backend->guards_missing_paths ? NULL : plan_top_in_temp(plan, path);
    bool is_new = top && !strings_contain(&pool->temp_tops, top);

    if (is_new && !pool->has_network)
        strings_add(&pool->temp_tops, top);
    free(top);
    return !is_new || !pool->has_network
        || fail(error, "%s lies in the temp folder, where a rule takes effect only from the next run", path);
}

static bool check_ways(struct sandbox_pool *pool, const struct box_plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->path_count; i++)
        if (!check_way(pool, plan, plan->paths[i].path, error))
            return false;
    for (size_t i = 0; i < plan->links.paths.count; i++)
        if (!check_way(pool, plan, plan->links.paths.items[i], error))
            return false;
    return true;
}

static struct command_box *plan_command_box(struct sandbox_pool *pool, struct command_terms terms,
                                            struct error *error)
{
    struct command_box *command_box = allocate(sizeof *command_box);
    bool is_offline = terms.rights && terms.rights->is_offline;

    *command_box = (struct command_box){.pool = pool, .mark = command_terms_mark(terms)};
    LIST_INSERT_HEAD(&pool->all, command_box, link);
    if (pool->is_offline && !is_offline && pool->proxy_channel >= 0) {
        char *token = random_token();

        terms.ticket = command_box->ticket = format_string("airlock:%s", token);
        tell_proxy(command_box, true);
        free(token);
    }
    if ((++pool->count <= COMMAND_BOX_LIMIT
         || fail(error, "commands are running in %d boxes already; stop some background jobs",
                 COMMAND_BOX_LIMIT))
        && (pool->is_offline || !is_offline || fail(error, "commands cannot be taken offline during a run"))
        && command_plan_make(&command_box->made, pool->basis, terms, error)
        && check_ways(pool, &command_box->made.plan, error))
        return command_box;
    end_command_box(command_box);
    return NULL;
}

/* Ends the box where it fails. */
static bool build_command_box(struct command_box *command_box, struct error *error)
{
    struct sandbox_pool *pool = command_box->pool;
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    struct box_setting setting = {{-1, -1, nowhere}, pool->has_network ? -1 : pool->proxy_channel};
    bool is_built = box_config_build(&command_box->box, &command_box->made.plan,
                                     pool->basis->config.rules.boundary, setting, error)
        && box_start(&command_box->box, error);

    descriptor_close(&nowhere);
    if (!is_built) {
        end_command_box(command_box);
        return false;
    }

    if (command_box->ticket && command_box->box.exit_watch >= 0)
        MESSAGE_SEND(pool->proxy_channel, MESSAGE_ONLINE, with_fd(command_box->box.exit_watch));

    /* On macOS a command can stop its box's init process. */
    setsockopt(command_box->box.channel, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){SEND_TIMEOUT_S},
               sizeof(struct timeval));
    command_box->readable =
        event_new(pool->loop, command_box->box.channel, EV_READ | EV_PERSIST, on_readable, command_box);
    event_add(command_box->readable, NULL);
    return true;
}

bool sandbox_pool_open(struct sandbox_pool *pool, const struct rights *standing, bool *is_bad_input,
                       struct error *error)
{
    struct command_basis *basis = pool->basis;

    pool->is_offline = standing && standing->is_offline;
    basis->config.rules.rights = standing;
    if (pool->proxy_channel >= 0
        && !box_config_choose_port(&basis->plan, &basis->config, pool->proxy_channel, error))
        return false;

    struct command_box *first = plan_command_box(pool, (struct command_terms){standing}, error);
    *is_bad_input = !first;
    if (!first || !build_command_box(first, error))
        return false;
    pool->standing[false] = first;
    pool->helper = first->box.helper;
    pool->shared->network = first->box.network;
    first->box.network = -1;
    pool->has_network = basis->config.rules.is_late = true;
    return true;
}

static struct command_box *start_command_box(struct sandbox_pool *pool, struct command_terms terms,
                                             struct error *error)
{
    struct command_box *command_box = plan_command_box(pool, terms, error);

    return command_box && build_command_box(command_box, error) ? command_box : NULL;
}

/* One whose rules are out of date takes no more commands, and ends after its background jobs. */
static struct command_box *shared_command_box(struct sandbox_pool *pool, struct command_terms terms,
                                              struct error *error)
{
    struct command_box **shared = &pool->standing[terms.is_read_only];
    char *mark = command_terms_mark(terms);

    if (*shared && strcmp((*shared)->mark, mark) != 0) {
        MESSAGE_SEND((*shared)->box.channel, MESSAGE_RETIRE);
        *shared = NULL;
    }
    if (!*shared)
        *shared = start_command_box(pool, terms, error);
    free(mark);
    return *shared;
}

bool sandbox_pool_run(struct sandbox_pool *pool, const struct broker_request *command,
                      const struct rights *rights, bool is_granted, int client, struct error *error)
{
    struct command_terms terms = {rights, command->is_read_only};
    struct command_box *command_box =
        is_granted ? start_command_box(pool, terms, error) : shared_command_box(pool, terms, error);

    if (!command_box)
        return false;
    if (descriptors_add(&command_box->handed, fcntl(client, F_DUPFD_CLOEXEC, 0)) >= 0
        && broker_request_send(command, command_box->box.channel, &command_box->made.plan.environment,
                               is_granted, client))
        return true;
    fail_errno(error, "cannot hand the command to its box, so it was not run");
    end_command_box(command_box);
    return false;
}

void sandbox_pool_close(struct sandbox_pool *pool)
{
    for (struct command_box *command_box = LIST_FIRST(&pool->all), *next; command_box; command_box = next) {
        next = LIST_NEXT(command_box, link);
        end_command_box(command_box);
    }
    strings_free(&pool->temp_tops);
}
