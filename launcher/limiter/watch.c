#include "launcher/limiter/watch.h"

#include <stdlib.h>
#include <unistd.h>

#include "launcher/os/walk.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"

enum {
    SLACK = 1 << 20,          /* dsh goes on saving its session */
    LEAST_EFFORT = 32 << 10,  /* of a command that is taken for a writer */
    FAIR_PART = 16,           /* and it has written at least this fraction of the disk's growth */
    AT_REST_MS = 1000,        /* since a run last wrote or computed */
    COMMAND_ROOM = 32 << 20,  /* of memory, for the command that cleans up */
    STRIKE_LIMIT = 5,         /* times that files may grow while they are past a limit */
    ENDINGS_AT_ONCE = 8,      /* after which all commands are ended together */
    FREE_DEBT_US = 50 * 1000, /* CPU time comes in ticks */
    IDLE_CPUS = ONE_CORE / 50,
    LAST_CHANCE_MS = 10 * 1000, /* for a launcher that is stopped, and so cannot end the run */
};

static uint64_t limit_of(const struct watch *watch, enum limit limit)
{
    return limits_get(watch->limits, limit);
}

static uint64_t left_of(uint64_t whole, uint64_t used)
{
    return whole > used ? whole - used : 0;
}

/* "memory=4G: " and then the outcome. */
static void tell(const struct watch *watch, enum limit limit, const char *outcome)
{
    struct text text = {0};

    text_add(&text, limit_names[limit]);
    if (limit_of(watch, limit)) {
        text_add(&text, "=");
        limit_add_value(&text, limit, limit_of(watch, limit));
    }
    text_printf(&text, ": %s", outcome);
    if (watch->proxy >= 0)
        MESSAGE_SEND(watch->proxy, MESSAGE_LIMIT, with_text("name", limit_names[limit]),
                     with_text("text", text_string(&text)));
    text_free(&text);
}

static void end_run(struct watch *watch, enum limit limit, const char *outcome)
{
    if (watch->alarm_ms)
        return;
    watch->alarm_ms = clock_ms();
    tell(watch, limit, outcome);
    MESSAGE_SEND(watch->launcher, MESSAGE_ALARM);
}

/* The proxy hears of it first, since dsh asks there as soon as the command has ended. */
static void end_command(struct watch *watch, enum limit limit, struct command_share command, const char *why)
{
    char *outcome = format_string("ended the command with %s, %s", command.name, why);

    members_freeze(&watch->members, command.key);
    tell(watch, limit, outcome);
    members_kill(&watch->members, command.key);
    free(outcome);
}

static void end_all_commands(struct watch *watch)
{
    members_freeze(&watch->members, 0);
    members_kill(&watch->members, 0);
}

/* Writers must not get the seconds that an orderly end allows. */
static void end_run_at_once(struct watch *watch, enum limit limit, const char *outcome)
{
    end_run(watch, limit, outcome);
    end_all_commands(watch);
}

static uint64_t weigh_memory(const struct member_process *member)
{
    return member->sample.memory;
}

static uint64_t weigh_shared(const struct member_process *member)
{
    return member->sample.shared;
}

static uint64_t weigh_one(const struct member_process *member)
{
    return 1;
}

static uint64_t weigh_effort(const struct member_process *member)
{
    return member->effort;
}

static uint64_t sum(const struct watch *watch, enum member_role role,
                    uint64_t (*weigh)(const struct member_process *))
{
    uint64_t total = 0;

    for (size_t i = 0; i < watch->members.count; i++) {
        const struct member_process *member = watch->members.items[i];

        if (member->role == role && !member->is_ended && !member->sample.is_dead)
            total += weigh(member);
    }
    return total;
}

/* Until the commands have given up `excess`. */
static void end_greediest(struct watch *watch, enum limit limit, uint64_t excess,
                          uint64_t (*weigh)(const struct member_process *))
{
    for (int ended = 0; excess && ended < ENDINGS_AT_ONCE; ended++) {
        struct command_share command = members_find_greediest(&watch->members, weigh);

        if (!command.key)
            return;
        end_command(watch, limit, command,
                    limit == LIMIT_MEMORY ? "which used the most memory" : "which had the most processes");
        excess = left_of(excess, command.weight);
    }
    if (excess)
        end_all_commands(watch);
}

static void check_processes(struct watch *watch)
{
    uint64_t limit = limit_of(watch, LIMIT_PROCESSES), commands = sum(watch, MEMBER_COMMAND, weigh_one);
    uint64_t excess = limit ? left_of(commands + sum(watch, MEMBER_DSH, weigh_one), limit) : 0;

    if (excess > commands + limit)
        end_run(watch, LIMIT_PROCESSES, "dsh itself needs more, so the run was ended");
    end_greediest(watch, LIMIT_PROCESSES, excess, weigh_one);
}

static bool has_grown_past(struct excess *excess, uint64_t bytes, uint64_t limit)
{
    if (bytes <= limit)
        *excess = (struct excess){0};
    if (bytes + SLACK < excess->tolerated)
        excess->tolerated = bytes + SLACK;
    if (bytes <= limit || bytes <= excess->tolerated)
        return false;
    excess->tolerated = bytes + SLACK;
    excess->strikes++;
    return true;
}

/* The growth was measured after the commands were, so its writer may be new, and they are measured again.
 * That writer has gone on meanwhile, so the next measure of the files sets what is tolerated. */
static bool end_writer(struct watch *watch, enum limit limit, struct excess *excess, uint64_t least,
                       const char *why)
{
    if (!members_update(&watch->members))
        return false;

    struct command_share command = members_find_greediest(&watch->members, weigh_effort);
    if (command.weight < LEAST_EFFORT || command.weight < least)
        return false;
    end_command(watch, limit, command, why);
    excess->tolerated = UINT64_MAX;
    if (excess == &watch->on_disk)
        disk_use_start_walk(watch->disk);
    return true;
}

/* Commands too short to be seen can fill a folder too. */
static void answer_growth(struct watch *watch, enum limit limit, struct excess *excess)
{
    bool is_temp = limit == LIMIT_MEMORY;

    if (excess->strikes >= STRIKE_LIMIT)
        end_run_at_once(watch, limit, "files went on growing past it, so the run was ended");
    else if (!end_writer(watch, limit, excess, 0,
                         is_temp ? "which wrote the most; delete files in the temp folder to go on"
                                 : "which wrote the most; delete files to go on"))
        tell(watch, limit,
             is_temp ? "the temp folder has filled it; delete files there to go on"
                     : "files have grown past it; delete some to go on");
}

static bool is_within_memory(const struct watch *watch, uint64_t limit)
{
    return watch->members.temp + sum(watch, MEMBER_DSH, weigh_memory)
        + sum(watch, MEMBER_COMMAND, weigh_memory)
        <= limit;
}

static void check_memory(struct watch *watch)
{
    uint64_t limit = limit_of(watch, LIMIT_MEMORY),
             room = limit / 8 < COMMAND_ROOM ? limit / 8 : COMMAND_ROOM;

    if (!limit)
        return;
    if (!is_within_memory(watch, limit - room) && !members_measure(&watch->members, true))
        return;

    /* A file that a command has mapped is in its own memory already. */
    uint64_t unmapped = left_of(watch->members.temp, sum(watch, MEMBER_COMMAND, weigh_shared));
    uint64_t dsh = sum(watch, MEMBER_DSH, weigh_memory), left = left_of(limit, dsh + unmapped);
    uint64_t excess = left_of(sum(watch, MEMBER_COMMAND, weigh_memory), left > room ? left : room);
    if (dsh > limit - room)
        end_run(watch, LIMIT_MEMORY, "dsh itself needs more, so the run was ended");
    else if (has_grown_past(&watch->in_memory, watch->members.temp, limit - room - dsh))
        answer_growth(watch, LIMIT_MEMORY, &watch->in_memory);
    else
        end_greediest(watch, LIMIT_MEMORY, excess, weigh_memory);
}

/* Once a writer has been ended, only the walk that began then can say what is tolerated. */
static void check_growth(struct watch *watch)
{
    uint64_t limit = limit_of(watch, LIMIT_DISK),
             bound = limit > watch->on_disk.tolerated ? limit : watch->on_disk.tolerated;

    if (!limit || (bound == UINT64_MAX && watch->disk->walks))
        return;
    watch->growth = disk_use_growth(watch->disk, left_of(bound, watch->growth)) + watch->members.temp;
    if (has_grown_past(&watch->on_disk, watch->growth, limit))
        answer_growth(watch, LIMIT_DISK, &watch->on_disk);
}

static bool is_at_work(const struct watch *watch)
{
    return sum(watch, MEMBER_COMMAND, weigh_one) || watch->looked_ms - watch->active_ms < AT_REST_MS;
}

/* Another program may be filling the disk, so at first only a command that writes a fair part of the growth
 * is ended. But each writer takes a little, and not all can be seen. So growth that goes on in the second
 * half of the reserve ends a run that is at work. */
static void check_reserve(struct watch *watch)
{
    struct disk_space before = watch->space, now = watch->space = disk_use_space(watch->disk);

    if (!has_grown_past(&watch->in_reserve, now.shortfall, 0))
        return;
    if (before.is_half_spent && now.is_half_spent && is_at_work(watch))
        end_run_at_once(watch, LIMIT_DISK,
                        "the disk was almost full and went on filling, so the run was ended");
    else if (end_writer(watch, LIMIT_DISK, &watch->in_reserve,
                        left_of(now.shortfall, before.shortfall) / FAIR_PART,
                        "which wrote the most while the disk was almost full"))
        watch->in_reserve.tolerated = disk_use_space(watch->disk).shortfall + SLACK;
}

/* Changes when a terminal or a file takes output. */
static uint64_t mark_output(const struct watch *watch)
{
    uint64_t mark = 0;
    struct stat status;

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) == 0 && (watch->is_terminal[fd] || !S_ISCHR(status.st_mode)))
            mark +=
                (uint64_t)status.st_mtim.tv_sec + (uint64_t)status.st_mtim.tv_nsec + (uint64_t)status.st_size;
    return mark;
}

static void note_use(struct watch *watch, uint64_t now)
{
    uint64_t used_us = (watch->members.cpu_ms - watch->cpu_ms) * 1000, passed_ms = now - watch->looked_ms;
    uint64_t output_mark = limit_of(watch, LIMIT_IDLE) ? mark_output(watch) : 0;

    watch->cpu_debt = left_of(watch->cpu_debt + used_us, passed_ms * limit_of(watch, LIMIT_CPUS));
    watch->cpu_stir = left_of(watch->cpu_stir + used_us, passed_ms * IDLE_CPUS);
    if (watch->cpu_stir > FREE_DEBT_US || watch->written != watch->members.written
        || watch->output_mark != output_mark) {
        watch->active_ms = now;
        watch->cpu_stir = 0;
    }
    watch->cpu_ms = watch->members.cpu_ms;
    watch->written = watch->members.written;
    watch->output_mark = output_mark;
    watch->looked_ms = now;
}

static void check_clocks(struct watch *watch, uint64_t now)
{
    uint64_t time = limit_of(watch, LIMIT_TIME), idle = limit_of(watch, LIMIT_IDLE);

    if (watch->alarm_ms && now > watch->alarm_ms + LAST_CHANCE_MS)
        end_all_commands(watch);
    if (time && now - watch->began_ms >= time)
        end_run(watch, LIMIT_TIME, "the time was up, so the run was ended");
    if (idle && now - watch->active_ms >= idle)
        end_run(watch, LIMIT_IDLE, "nothing happened for that long, so the run was ended");
}

static void note_group_kills(struct watch *watch)
{
    uint64_t kills = watch->group ? backend->meter->count_group_kills(watch->group) : 0;

    if (kills > watch->group_kills)
        tell(watch, LIMIT_MEMORY, "the kernel ended the process that used the most");
    watch->group_kills = kills;
}

/* Joining takes the kernel milliseconds, so a box does not wait for it. Children stay in their parent's. */
static void fill_group(struct watch *watch)
{
    for (size_t i = 0; watch->group && i < watch->members.count; i++) {
        struct member_process *member = watch->members.items[i];

        if (!member->has_joined && member->depth >= backend->meter->init_depth)
            backend->meter->join_group(watch->group, member->sample.pid);
        member->has_joined = true;
    }
}

void watch_begin(struct watch *watch)
{
    watch->began_ms = watch->looked_ms = watch->active_ms = clock_ms();
    for (int fd = STDOUT_FILENO; limit_of(watch, LIMIT_IDLE) && fd <= STDERR_FILENO; fd++)
        watch->is_terminal[fd] = isatty(fd);
}

bool watch_look(struct watch *watch)
{
    if (!members_update(&watch->members))
        return false;
    note_use(watch, clock_ms());
    check_reserve(watch);
    check_processes(watch);
    check_memory(watch);
    check_growth(watch);
    check_clocks(watch, watch->looked_ms);
    fill_group(watch);
    note_group_kills(watch);
    return true;
}

uint64_t watch_pause_ms(struct watch *watch)
{
    uint64_t cpus = limit_of(watch, LIMIT_CPUS);

    if (!cpus || watch->cpu_debt <= FREE_DEBT_US || watch->alarm_ms)
        return 0;
    if (!watch->has_slowed)
        tell(watch, LIMIT_CPUS, "commands were slowed");
    watch->has_slowed = true;
    return watch->cpu_debt / cpus;
}

void watch_hear_proxy(struct watch *watch)
{
    struct message message = message_receive(watch->proxy, PROXY_TO_LIMITER);

    if (message.type)
        watch->active_ms = clock_ms();
    else
        descriptor_close(&watch->proxy);
    message_free(&message);
}

/* On a Mac nothing else would end what the command has started. */
void watch_finish(struct watch *watch)
{
    uint64_t limit = limit_of(watch, LIMIT_DISK);

    if (watch->alarm_ms)
        end_all_commands(watch);
    note_group_kills(watch);
    if (limit && !watch->on_disk.strikes && disk_use_measure_now(watch->disk) > limit)
        tell(watch, LIMIT_DISK, "files had grown past it when the run ended");
}
