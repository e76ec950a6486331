#include "launcher/limiter/members.h"

#include <ctype.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "launcher/sandbox/backend.h"
#include "lib/base/memory.h"
#include "lib/ipc/message.h"

enum { FREEZE_ROUNDS = 32, LOOKS_REMEMBERED = 256, STOP_PATIENCE_MS = 200 };
/* A Mac does not tell what a child wrote, so its time on the CPU stands in for that. */
enum { EFFORT_PER_CPU_MS = 256 };

static char outsider;

static struct cursor key_of(const pid_t *pid)
{
    return (struct cursor){(const char *)pid, sizeof *pid};
}

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

static void add_member(struct members *members, struct member_process *member)
{
    members->items = grow_array(members->items, members->count, sizeof(struct member_process *));
    members->items[members->count++] = member;
    table_put(&members->known, key_of(&member->sample.pid), member);
}

static void admit(struct members *members, const struct process_sample *sample, unsigned depth,
                  bool is_in_first)
{
    struct member_process *member = allocate(sizeof *member);
    enum member_role in_box = is_in_first && members->broker ? MEMBER_DSH : MEMBER_COMMAND;

    *member =
        (struct member_process){*sample, .role = depth <= backend->meter->init_depth ? MEMBER_OURS : in_box,
                                .depth = depth, .is_in_first = is_in_first, .is_new = true};
    add_member(members, member);
}

/* False while its parent is unknown. That may have just died, and the next look will tell. */
static bool place(struct members *members, const struct process_sample *sample)
{
    const void *above = sample->parent ? table_get(&members->known, key_of(&sample->parent)) : &outsider;
    const struct member_process *parent = above == &outsider ? NULL : above;
    const struct meter *meter = backend->meter;

    if (sample->parent == members->launcher
        && (sample->pid == members->box || sample->pid == members->broker))
        admit(members, sample, sample->pid == members->box, sample->pid == members->box);
    else if (parent && parent->sample.birth <= sample->birth)
        admit(members, sample, parent->depth + 1, parent->is_in_first);
    else if (!above || parent)
        return false;
    else if (meter->claims && meter->claims(members->plan, sample->pid))
        admit(members, sample, meter->init_depth + 1, !members->broker);
    else
        table_put(&members->known, key_of(&sample->pid), &outsider);
    return true;
}

static void place_all(struct members *members, struct process_sample *samples, size_t count)
{
    for (size_t before = 0; count != before;) {
        before = count;
        count = 0;
        for (size_t i = 0; i < before; i++)
            if (!place(members, &samples[i]))
                samples[count++] = samples[i];
    }
}

static uint64_t sum_cpu(const struct members *members)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < members->count; i++)
        sum += members->items[i]->sample.cpu_ms;
    return sum;
}

static void follow_members(struct members *members)
{
    struct member_process **earlier = members->items;
    size_t count = members->count;
    struct process_sample now;

    members->items = NULL;
    members->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (backend->meter->read(earlier[i]->sample.pid, &now) && now.birth == earlier[i]->sample.birth) {
            earlier[i]->is_new = false;
            earlier[i]->sample = now;
            add_member(members, earlier[i]);
        } else {
            free(earlier[i]);
        }
    }
    free(earlier);
}

/* An outsider is read only now and then, in case its number has passed to one of ours between two looks. */
static void members_look(struct members *members)
{
    struct table earlier = members->known;
    bool trusts_earlier = ++members->looks % LOOKS_REMEMBERED != 0;
    uint64_t cpu_before = sum_cpu(members);
    struct pids pids = {0};
    size_t count = 0;

    members->known = (struct table){0};
    follow_members(members);
    backend->meter->list(&pids);

    struct process_sample *strangers = allocate((pids.count + 1) * sizeof *strangers);
    for (const pid_t *pid = pids.items; pids.count && pid < pids.items + pids.count; pid++) {
        if (table_get(&members->known, key_of(pid)))
            continue;
        if ((trusts_earlier && table_get(&earlier, key_of(pid)) == &outsider) || *pid == 1)
            table_put(&members->known, key_of(pid), &outsider);
        else if (backend->meter->read(*pid, &strangers[count]))
            count++;
    }
    place_all(members, strangers, count);
    members->cpu_ms += growth(cpu_before, sum_cpu(members));
    table_free(&earlier, NULL);
    free(strangers);
    free(pids.items);
}

static uint64_t figure_in(const cJSON *row, int column)
{
    return (uint64_t)cJSON_GetArrayItem(row, column)->valuedouble;
}

bool members_measure(struct members *members, bool refines)
{
    if (!backend->meter->measure)
        return true;

    cJSON *pids = cJSON_CreateArray(), *inits = cJSON_CreateArray();
    for (size_t i = 0; i < members->count; i++) {
        cJSON_AddItemToArray(pids, cJSON_CreateNumber(members->items[i]->sample.pid));
        if (members->items[i]->depth == backend->meter->init_depth)
            cJSON_AddItemToArray(inits, cJSON_CreateNumber(members->items[i]->sample.pid));
    }
    MESSAGE_SEND(members->sampler, MESSAGE_ASK, with_json("pids", pids), with_json("inits", inits),
                 with_flag("refines", refines));

    struct message answer = message_receive(members->sampler, SAMPLER_TO_LIMITER);
    bool has_answered = answer.type == MESSAGE_ANSWER;
    const cJSON *row = cJSON_GetArrayItem(json_member(answer.body, "rows"), 0);
    for (size_t i = 0; row && i < members->count; i++, row = row->next) {
        struct process_sample *sample = &members->items[i]->sample;

        sample->written = figure_in(row, 0);
        sample->memory = figure_in(row, 1) ? figure_in(row, 1) : sample->memory;
        sample->shared = figure_in(row, 2);
    }
    members->temp = json_count(answer.body, "temp");
    members->sampler_cpu_us = json_count(answer.body, "cpu_us");
    message_free(&answer);
    return has_answered;
}

static void note_writing(struct members *members)
{
    for (size_t i = 0; i < members->count; i++) {
        struct member_process *member = members->items[i];
        uint64_t written = growth(member->written, member->sample.written);

        member->effort += written + growth(member->unseen_ms, member->sample.unseen_ms) * EFFORT_PER_CPU_MS;
        member->effort -= member->effort / 8;
        members->written += member->role == MEMBER_COMMAND ? written : 0;
        member->written = member->sample.written;
        member->unseen_ms = member->sample.unseen_ms;
    }
}

bool members_update(struct members *members)
{
    members_look(members);
    if (!members_measure(members, false))
        return false;
    note_writing(members);
    return true;
}

bool member_is_live_command(const struct member_process *member)
{
    return member->role == MEMBER_COMMAND && !member->is_ended && !member->sample.is_dead;
}

/* The supervisors of dsh's commands share the broker's group, and nothing else. In a container the launcher's
 * group may have no number. */
static pid_t command_of(const struct members *members, const struct member_process *member)
{
    if (!member->sample.group)
        return members->launcher;
    return member->sample.group == members->broker ? member->sample.pid : member->sample.group;
}

static void set_name(struct command_share *share, const char *name)
{
    for (size_t i = 0; i < sizeof share->name && (share->name[i] = name[i]); i++)
        if (!isalnum((uint8_t)name[i]) && !strchr("._+-", name[i]))
            share->name[i] = '?';
}

/* Of equals, the later. */
struct command_share members_find_greediest(const struct members *members,
                                            uint64_t (*weigh)(const struct member_process *))
{
    struct sum {
        uint64_t weight;
        const struct member_process *heaviest;
    } *sums = allocate((members->count + 1) * sizeof *sums);
    struct command_share greediest = {0};
    struct table by_key = {0};

    for (size_t i = 0; i < members->count; i++) {
        const struct member_process *member = members->items[i];
        pid_t key = command_of(members, member);

        if (!member_is_live_command(member))
            continue;

        void **place = table_place(&by_key, key_of(&key));
        struct sum *sum = *place = *place ? *place : &sums[i];
        sum->weight += weigh(member);
        if (!sum->heaviest || weigh(member) > weigh(sum->heaviest))
            sum->heaviest = member;
        if (sum->weight >= greediest.weight) {
            greediest = (struct command_share){key, sum->weight};
            set_name(&greediest, sum->heaviest->sample.name);
        }
    }
    table_free(&by_key, NULL);
    free(sums);
    return greediest;
}

static bool belongs(const struct members *members, const struct member_process *member, pid_t key)
{
    return member_is_live_command(member) && (!key || command_of(members, member) == key);
}

/* That of --exec, or 0. */
static pid_t find_main_process(const struct members *members)
{
    const struct process_sample *oldest = NULL;

    for (size_t i = 0; !members->broker && i < members->count; i++)
        if (members->items[i]->role == MEMBER_COMMAND
            && (!oldest || members->items[i]->sample.birth < oldest->birth))
            oldest = &members->items[i]->sample;
    return oldest ? oldest->pid : 0;
}

/* Killed one by one, a fork loop would fill each gap. At a terminal the launcher stops with the main process,
 * as for Ctrl+Z, so that one is killed at once. */
void members_freeze(struct members *members, pid_t key)
{
    pid_t main_process = find_main_process(members);
    bool has_grown = true;

    for (int round = 0; has_grown && round < FREEZE_ROUNDS; round++) {
        for (size_t i = 0; i < members->count; i++)
            if (belongs(members, members->items[i], key))
                backend->meter->signal(&members->items[i]->sample,
                                       members->items[i]->sample.pid == main_process ? SIGKILL : SIGSTOP);
        members_look(members);
        has_grown = false;
        for (size_t i = 0; i < members->count; i++)
            has_grown |= members->items[i]->is_new && belongs(members, members->items[i], key);
    }
}

void members_kill(struct members *members, pid_t key)
{
    for (size_t i = 0; i < members->count; i++) {
        if (belongs(members, members->items[i], key)) {
            backend->meter->signal(&members->items[i]->sample, SIGKILL);
            members->items[i]->is_ended = true;
        }
    }
}

static void await_stop(pid_t pid)
{
    struct process_sample now;

    for (int ms = 0; ms < STOP_PATIENCE_MS && backend->meter->read(pid, &now) && !now.is_stopped; ms++)
        poll(NULL, 0, 1);
}

/* A shell must not see its job stop. So it stops before that does, and goes on after it. */
void members_pause(struct members *members)
{
    for (size_t i = 0; i < members->count; i++) {
        struct member_process *member = members->items[i];
        const void *above = table_get(&members->known, key_of(&member->sample.parent));
        const struct member_process *parent = above == &outsider ? NULL : above;

        member->is_paused = member_is_live_command(member) && !member->sample.is_stopped;
        if (!member->is_paused)
            continue;
        if (parent && parent->is_paused && parent->sample.group != member->sample.group)
            await_stop(parent->sample.pid);
        backend->meter->signal(&member->sample, SIGSTOP);
    }
}

void members_resume(struct members *members)
{
    for (size_t i = members->count; i-- > 0;)
        if (members->items[i]->is_paused)
            backend->meter->signal(&members->items[i]->sample, SIGCONT);
}
