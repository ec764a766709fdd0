#include "cli/keys.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/select.h>
#include <termios.h>
#include <unistd.h>

static bool has_terminal;
static struct termios usual;
static volatile sig_atomic_t is_taken, was_continued, wants_suspension;

static bool is_in_foreground(void)
{
    pid_t owner = tcgetpgrp(STDIN_FILENO);
    /* A terminal that does not control us has no foreground to be out of. */
    return owner == getpgrp() || (owner < 0 && errno == ENOTTY);
}

void keys_release(void)
{
    if (is_taken && is_in_foreground())
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    is_taken = false;
}

static void note_signal(int number)
{
    if (number == SIGQUIT) {
        keys_release(); // NOLINT(bugprone-signal-handler): all that it calls is safe here
        signal(SIGQUIT, SIG_DFL);
        raise(SIGQUIT);
    }
    *(number == SIGCONT ? &was_continued : &wants_suspension) = true;
}

static void catch_unless_ignored(int number)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART}, inherited;
    if (sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

bool keys_open(bool are_wanted)
{
    catch_unless_ignored(SIGTSTP);
    catch_unless_ignored(SIGCONT);
    catch_unless_ignored(SIGQUIT);
    return has_terminal = are_wanted && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

/* After a SIGSTOP, which cannot be caught, the shell has put its own settings in place of ours. */
static void take_terminal(void)
{
    if ((is_taken && !was_continued) || (!is_taken && tcgetattr(STDIN_FILENO, &usual) != 0))
        return;
    struct termios single = usual;
    single.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    single.c_cc[VMIN] = 1;
    single.c_cc[VTIME] = 0;
    was_continued = false;
    is_taken = true;
    tcsetattr(STDIN_FILENO, TCSANOW, &single);
}

int keys_wait(int ms)
{
    fd_set readable;
    FD_ZERO(&readable);
    if (has_terminal && is_in_foreground()) {
        take_terminal();
        FD_SET(STDIN_FILENO, &readable);
    }
    /* With select, since a Mac cannot poll a terminal. */
    struct timeval wait = {.tv_sec = ms / 1000, .tv_usec = (suseconds_t)(ms % 1000) * 1000};
    int ready = wants_suspension ? 0 : select(STDIN_FILENO + 1, &readable, NULL, NULL, &wait);
    if (wants_suspension)
        return KEY_SUSPEND;
    unsigned char key;
    if (ready <= 0)
        return KEY_NONE;
    if (read(STDIN_FILENO, &key, 1) == 1)
        return key;
    keys_release();
    has_terminal = false;
    return KEY_NONE;
}

void keys_suspend(void)
{
    fflush(stdout);
    keys_release();
    wants_suspension = false;
    signal(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    catch_unless_ignored(SIGTSTP);
}
