#include "proxy/server/reloader.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/net/timer.h"

enum {
    INTERVAL_MS = 150, /* A change counts once it has stood this long, which a half-written file does not. */
    BUSY_INTERVAL_MS = 2,
    RETRY_MS = 1000,
};

/* All zero for a missing file. */
struct fingerprint {
    uint64_t inode, size, seconds, nanoseconds;
};

/* The other thread's own, from its start until `is_done`. */
struct job {
    const struct policy_source *source;
    struct policy *policy;
    struct error error;
    bool is_short_of_descriptors;
    atomic_bool is_done;
};

struct reloader {
    struct server *server;
    struct event *timer;
    struct fingerprint loaded, last_seen;
    enum { IDLE, LOADING, DISCARDING } stage;
    struct job job;
    pthread_t thread;
    bool has_thread, is_wanted, is_retrying;
    uint64_t retry_at; /* after a failure that is not the file's fault; else 0 */
    void (*on_done)(void *owner, const char *failure);
    void *owner;
};

static struct fingerprint take_fingerprint(const struct server *server)
{
    struct stat file;

    if (stat(server->settings.rules.path, &file) != 0)
        return (struct fingerprint){0};
    return (struct fingerprint){file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

static bool is_same(struct fingerprint a, struct fingerprint b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static void *load(void *argument)
{
    struct job *job = argument;

    errno = 0;
    job->policy = policy_load(job->source, &job->error);
    job->is_short_of_descriptors = !job->policy && (errno == EMFILE || errno == ENFILE);
    job->is_done = true;
    return NULL;
}

static void *discard(void *argument)
{
    struct job *job = argument;

    policy_free(job->policy);
    job->policy = NULL;
    job->is_done = true;
    return NULL;
}

/* Where no thread can be had, a pause is better than rules that never change. */
static void start_job(struct reloader *reloader, void *(*work)(void *))
{
    reloader->stage = work == load ? LOADING : DISCARDING;
    reloader->job.is_done = false;
    reloader->has_thread = pthread_create(&reloader->thread, NULL, work, &reloader->job) == 0;
    if (!reloader->has_thread)
        work(&reloader->job);
}

static void end_job(struct reloader *reloader)
{
    if (reloader->has_thread)
        pthread_join(reloader->thread, NULL);
    reloader->has_thread = false;
    reloader->stage = IDLE;
}

static void report(struct reloader *reloader, const char *failure)
{
    struct server *server = reloader->server;
    void (*on_done)(void *, const char *) = reloader->is_wanted ? NULL : reloader->on_done;

    if (!failure && server->settings.is_standalone)
        tell_user("reloaded %s", server->settings.rules.path);
    if (failure && !(reloader->is_retrying && reloader->retry_at)) {
        BEST_EFFORT(log_reload(server->log, policy_hash(server->policy), failure));
        tell_user("%s\nThe old rules stay in force%s.", failure,
                  reloader->retry_at ? " until that passes" : "");
    }
    if (on_done) {
        reloader->on_done = NULL;
        on_done(reloader->owner, failure);
    }
}

static void take_rules(struct reloader *reloader)
{
    struct job *job = &reloader->job;
    enum adoption result = job->is_short_of_descriptors ? ADOPTION_POSTPONED : ADOPTION_REFUSED;

    if (reloader->loaded.inode && reloader->loaded.size == 0)
        fail(&job->error, "%s is empty, as in the middle of a save; to allow nothing, write allow: []",
             job->source->path);
    else if (job->policy)
        result = server_adopt_rules(reloader->server, &job->policy, &job->error);
    reloader->retry_at = result == ADOPTION_POSTPONED ? clock_ms() + RETRY_MS : 0;
    report(reloader, result == ADOPTION_DONE ? NULL : job->error.text);
}

/* What was read while the file changed may be half of it. It is read again, at once if someone waits. */
static void finish_loading(struct reloader *reloader)
{
    if (is_same(reloader->loaded, take_fingerprint(reloader->server)))
        take_rules(reloader);
    else
        reloader->is_wanted |= reloader->on_done != NULL;
    start_job(reloader, discard);
}

static void look_at_file(struct reloader *reloader)
{
    struct fingerprint now = take_fingerprint(reloader->server);
    bool is_unchanged = is_same(now, reloader->loaded);
    bool is_new = reloader->is_wanted || (!is_unchanged && is_same(now, reloader->last_seen));

    reloader->last_seen = now;
    reloader->is_retrying = !is_new && is_unchanged && reloader->retry_at && clock_ms() >= reloader->retry_at;
    if (is_new || reloader->is_retrying) {
        reloader->is_wanted = false;
        reloader->loaded = now;
        start_job(reloader, load);
    }
}

/* The thread is polled too: a pipe to hear from it would cost two descriptors for the whole run. */
static void on_timer(evutil_socket_t fd, short what, void *owner)
{
    struct reloader *reloader = owner;
    bool was_loading = reloader->stage == LOADING;

    if (reloader->stage != IDLE && reloader->job.is_done) {
        end_job(reloader);
        if (was_loading)
            finish_loading(reloader);
    }
    if (reloader->stage == IDLE)
        look_at_file(reloader);
    timer_start(reloader->timer, reloader->stage == IDLE ? INTERVAL_MS : BUSY_INTERVAL_MS);
}

void reloader_reload(struct reloader *reloader)
{
    reloader->is_wanted = true;
    timer_fire(reloader->timer);
}

void reloader_reload_then(struct reloader *reloader, void (*on_done)(void *owner, const char *failure),
                          void *owner)
{
    reloader->on_done = on_done;
    reloader->owner = owner;
    reloader_reload(reloader);
}

struct reloader *reloader_create(struct server *server)
{
    struct reloader *reloader = allocate(sizeof *reloader);

    reloader->server = server;
    reloader->job.source = &server->settings.rules;
    reloader->loaded = reloader->last_seen = take_fingerprint(server);
    reloader->timer = evtimer_new(server->loop, on_timer, reloader);
    timer_start(reloader->timer, INTERVAL_MS);
    return reloader;
}

void reloader_free(struct reloader *reloader)
{
    if (!reloader)
        return;
    end_job(reloader);
    policy_free(reloader->job.policy);
    event_free(reloader->timer);
    free(reloader);
}
