#include "launcher/os/signals.h"

#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/memory.h"

static volatile sig_atomic_t noted[NSIG];
static struct sigaction earlier_actions[NSIG];
static sigset_t held, earlier_mask;

static void note(int number)
{
    noted[number] = 1;
}

static bool is_held(int number)
{
    return sigismember(&held, number) == 1;
}

void signals_for_command(sigset_t *signals)
{
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                                  SIGALRM, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH};

    sigemptyset(signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(signals, numbers[i]);
}

void signals_hold(void)
{
    signals_for_command(&held);
    sigaddset(&held, SIGPIPE); /* nobody may be reading the summary */
    sigprocmask(SIG_BLOCK, &held, &earlier_mask);
    for (int number = 1; number < NSIG; number++) {
        noted[number] = 0;
        if (is_held(number))
            sigaction(number, &(struct sigaction){.sa_handler = note}, &earlier_actions[number]);
    }
}

const sigset_t *signals_open_mask(void)
{
    return &earlier_mask;
}

int signals_take(void)
{
    for (int number = 1; number < NSIG; number++) {
        if (noted[number]) {
            noted[number] = 0;
            return number;
        }
    }
    return 0;
}

static void take_by_default(int number)
{
    struct sigaction action;
    sigset_t only, mask;

    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &action);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, &mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    sigaction(number, &action, NULL);
}

void signals_stop_like(int number)
{
    take_by_default(number == SIGTTIN || number == SIGTTOU ? number : SIGTSTP);
}

void signals_release(void)
{
    sigprocmask(SIG_SETMASK, &earlier_mask, NULL);
    for (int number = 1; number < NSIG; number++)
        if (is_held(number))
            sigaction(number, &earlier_actions[number], NULL);
}

void signals_die_of(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (number != SIGSTOP && number != SIGTSTP && number != SIGTTIN && number != SIGTTOU)
        take_by_default(number);
}
