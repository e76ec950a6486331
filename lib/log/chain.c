#include "lib/log/chain.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/log/member.h"

/* A run does not go on to a further file unless the disk has this much room. */
enum { DISK_RESERVE = 4 * CHAIN_FILE_LIMIT };
enum { MOST_BYTES_HELD = 16 * 1024 };

struct position {
    uint64_t size, records; /* of the file */
    uint64_t lost;          /* since the last record */
    char prev[DIGEST_HEX_SIZE];
};

struct chain {
    char *logs, *chosen_path, *first_path, *path;
    struct signer *signer;
    const struct text *start_members;
    uint64_t run, part;

    int fd;
    bool has_torn_end;
    struct position written, end; /* before and after the held lines */
    struct text held;
    uint64_t last_ticket, last_settled, last_lost;

    struct text line;
    time_t second;
    char second_text[sizeof "2027-01-01T09:30:00."];
    void (*observe)(void *owner, struct cursor line);
    void *observer;
};

static void add_time(struct chain *chain)
{
    struct timespec now;
    struct tm parts;

    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != chain->second) {
        chain->second = now.tv_sec;
        strftime(chain->second_text, sizeof chain->second_text, "%Y-%m-%dT%H:%M:%S.",
                 gmtime_r(&now.tv_sec, &parts));
    }

    long ms = now.tv_nsec / 1000000;
    char fraction[] = {(char)('0' + ms / 100), (char)('0' + ms / 10 % 10), (char)('0' + ms % 10), 'Z', '\0'};
    text_add(&chain->line, chain->second_text);
    text_add(&chain->line, fraction);
}

static void begin(struct chain *chain, const char *event)
{
    text_resize(&chain->line, 0);
    text_add(&chain->line, "{\"seq\":");
    text_add_number(&chain->line, chain->end.records + 1);
    text_add(&chain->line, ",\"time\":\"");
    add_time(chain);
    text_add(&chain->line, "\"");
    member_add_string(&chain->line, "event", event);
}

static void add_link(struct chain *chain)
{
    if (chain->end.lost)
        member_add_number(&chain->line, "lost", chain->end.lost);
    text_add(&chain->line, ",\"prev\":\"");
    text_add_bytes(&chain->line, (struct cursor){chain->end.prev, DIGEST_HEX_SIZE - 1});
    text_add(&chain->line, "\"");
}

static bool mend_end(struct chain *chain)
{
    chain->has_torn_end = chain->has_torn_end && ftruncate(chain->fd, (off_t)chain->written.size) != 0;
    return !chain->has_torn_end;
}

static void hold_line(struct chain *chain)
{
    text_add(&chain->line, "}");
    digest_hex(text_cursor(&chain->line), chain->end.prev);
    text_add(&chain->line, "\n");
    text_add_bytes(&chain->held, text_cursor(&chain->line));
    chain->end.size += chain->line.size;
    chain->end.records++;
    chain->end.lost = 0;
}

/* Gives up every record that has a ticket and is not written. */
static void lose_unsettled(struct chain *chain, const struct error *error)
{
    if (chain->last_settled < chain->last_ticket) {
        if (chain->written.lost == 0)
            tell_user("%s; nothing new is allowed until it can be written", error->text);
        chain->written.lost += chain->last_ticket - chain->last_settled;
        chain->last_lost = chain->last_settled = chain->last_ticket;
    }
    chain->end = chain->written;
    text_resize(&chain->held, 0);
}

static bool write_held(struct chain *chain, struct error *error)
{
    struct cursor lines = text_cursor(&chain->held), line;

    if (!lines.size)
        return true;
    if (!mend_end(chain) || !file_write_all(chain->fd, lines)) {
        fail_errno(error, "cannot write the log %s", chain->path);
        chain->has_torn_end = true;
        mend_end(chain);
        lose_unsettled(chain, error);
        return false;
    }
    chain->written = chain->end;
    chain->last_settled = chain->last_ticket;
    while (chain->observe && cursor_take_until(&lines, "\n", &line))
        chain->observe(chain->observer, line);
    text_resize(&chain->held, 0);
    return true;
}

static bool commit(struct chain *chain, struct error *error)
{
    hold_line(chain);
    return write_held(chain, error);
}

/* Writes `start` unless the file has it. */
static bool start_file(struct chain *chain, struct error *error)
{
    if (chain->end.records)
        return true;
    begin(chain, "start");
    member_add_number(&chain->line, "version", CHAIN_VERSION);
    member_add_number(&chain->line, "run", chain->run);
    member_add_number(&chain->line, "part", chain->part);
    text_add_bytes(&chain->line, text_cursor(chain->start_members));
    member_add_string(&chain->line, "signer", signer_fingerprint(chain->signer));
    add_link(chain);
    return commit(chain, error);
}

static bool seal_file(struct chain *chain, const char *next_path, struct error *error)
{
    struct text signature = {0};

    if (!start_file(chain, error))
        return false;
    begin(chain, "stop");
    if (next_path)
        member_add_string(&chain->line, "next",
                          strrchr(next_path, '/') ? strrchr(next_path, '/') + 1 : next_path);
    add_link(chain);

    bool is_signed = signer_sign(chain->signer, text_cursor(&chain->line), &signature, error);
    text_add(&chain->line, CHAIN_SIGNATURE);
    text_add_hex(&chain->line, text_cursor(&signature));
    text_add(&chain->line, "\"");
    text_free(&signature);
    return is_signed && commit(chain, error);
}

/* The next file is made first, so that a failure leaves the present one open. */
static bool go_to_next_file(struct chain *chain, struct error *error)
{
    char *path = store_path(chain->logs, chain->chosen_path, chain->run, chain->part + 1);
    int fd = store_create(path, error);

    if (fd < 0 || (chain->part && !seal_file(chain, path, error))) {
        if (fd >= 0) {
            close(fd);
            unlink(path);
        }
        free(path);
        return false;
    }
    if (chain->part)
        close(chain->fd);
    replace_string(&chain->path, path);
    chain->fd = fd;
    chain->part++;
    chain->written.size = chain->written.records = 0;
    chain->end = chain->written;
    return start_file(chain, error);
}

static void chain_free(struct chain *chain)
{
    if (chain->part)
        close(chain->fd);
    signer_free(chain->signer);
    text_free(&chain->line);
    text_free(&chain->held);
    free(chain->logs);
    free(chain->chosen_path);
    free(chain->first_path);
    free(chain->path);
    free(chain);
}

static bool start_run(void *owner, uint64_t run, struct error *error)
{
    struct chain *chain = owner;

    chain->run = run;
    return go_to_next_file(chain, error);
}

struct chain *chain_open(const struct places *places, const char *chosen_path,
                         const struct text *start_members, struct error *error)
{
    struct chain *chain = allocate(sizeof *chain);

    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then a failed write like any other */
    *chain = (struct chain){.logs = copy_string(places->logs),
                            .chosen_path = copy_string(chosen_path),
                            .signer = store_open_signer(places, error),
                            .start_members = start_members,
                            .written.prev = CHAIN_ORIGIN};
    if (!chain->signer || !store_number_run(places, start_run, chain, error)) {
        if (chain->path)
            unlink(chain->path); /* it is empty */
        chain_free(chain);
        return NULL;
    }
    chain->first_path = copy_string(chain->path);
    return chain;
}

const char *chain_first_path(const struct chain *chain)
{
    return chain->first_path;
}

void chain_observe(struct chain *chain, void (*observe)(void *owner, struct cursor line), void *owner)
{
    chain->observe = observe;
    chain->observer = owner;
}

static bool make_room(struct chain *chain, struct error *error)
{
    struct statvfs disk;

    if (chain->end.size < CHAIN_FILE_LIMIT)
        return start_file(chain, error);
    if (fstatvfs(chain->fd, &disk) == 0 && disk.f_blocks
        && (uint64_t)disk.f_bavail * disk.f_frsize < DISK_RESERVE)
        return fail(error, "the disk that holds the log %s has under %d MB free", chain->path,
                    DISK_RESERVE >> 20);
    return go_to_next_file(chain, error);
}

uint64_t chain_hold(struct chain *chain, const char *event, struct cursor members)
{
    struct error error;

    if (chain->held.size >= MOST_BYTES_HELD || chain->end.size >= CHAIN_FILE_LIMIT)
        write_held(chain, &error);

    bool has_room = make_room(chain, &error);
    chain->last_ticket++;
    if (has_room) {
        begin(chain, event);
        text_add_bytes(&chain->line, members);
        add_link(chain);
        hold_line(chain);
    } else {
        lose_unsettled(chain, &error);
    }
    return chain->last_ticket;
}

bool chain_settle(struct chain *chain, uint64_t ticket)
{
    struct error error;

    write_held(chain, &error);
    return ticket > chain->last_lost;
}

bool chain_append(struct chain *chain, const char *event, struct cursor members)
{
    return chain_settle(chain, chain_hold(chain, event, members));
}

bool chain_rotate(struct chain *chain, struct error *error)
{
    return go_to_next_file(chain, error);
}

bool chain_finish(struct chain *chain, struct error *error)
{
    bool sealed = seal_file(chain, NULL, error);

    chain_free(chain);
    return sealed;
}
