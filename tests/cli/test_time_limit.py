"""On the emulator, the time limit counts the program's own time and not the machine's delays."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from driving import errors
from grading import right_but

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins a process to a core")

HEADERS = "#include <cstdio>\n#include <ctime>\n#include <thread>\n#include <unistd.h>\n"
WORK = "while (clock() < CLOCKS_PER_SEC / 2) {}"
SPIN = "for (volatile int i = 0;; i = 1) {}"
RIVALS = 7


def program(lab, body):
    """Built beforehand, on every core."""
    lab.write("a.cu", f"{HEADERS}int main(int argc, char **) {{ if (argc > 1) return 0; {body} }}\n")
    lab("run", "a.cu", "--", "build", status=0)


def pin():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


@contextmanager
def crowded_core():
    """Each rival has a session, since Linux may share a core out by sessions."""
    spin = [sys.executable, "-c", "while True: pass"]
    rivals = [subprocess.Popen(spin, preexec_fn=pin, start_new_session=True) for _ in range(RIVALS)]
    try:
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


@on_linux
def test_a_program_is_not_charged_for_waiting_for_a_core(lab):
    program(lab, WORK)
    with crowded_core():
        lab("run", "a.cu", "--time-limit", "1500ms", status=0, preexec_fn=pin)


@on_linux
@pytest.mark.slow
def test_nor_is_an_exercise(lab):
    lab.write("mine.cu", HEADERS + right_but(WORK))
    run = ("run", "reduce-sum", "--file", "mine.cu")
    lab(*run, status=0)
    with crowded_core():
        lab(*run, "--time-limit", "2s", status=0, preexec_fn=pin)


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize("endless", [SPIN, "pause();", "for (;;) usleep(1000);"])
def test_an_endless_program_is_stopped_on_a_busy_machine_too(lab, endless):
    program(lab, endless)
    with crowded_core():
        result = lab.json("run", "a.cu", "--time-limit", "300ms", status=1, preexec_fn=pin)
    assert [finding["kind"] for finding in errors(result)] == ["timeout"]


@on_linux
def test_threads_that_keep_each_other_waiting_gain_no_time(lab):
    work = "while (clock() < 4 * CLOCKS_PER_SEC) {}"
    program(lab, f"for (int i = 0; i < 16; i++) std::thread([] {{ {SPIN} }}).detach(); {work} _exit(0);")
    result = lab.json("run", "a.cu", "--time-limit", "1s", status=1, preexec_fn=pin)
    assert [finding["kind"] for finding in errors(result)] == ["timeout"]


def test_a_program_is_not_charged_while_its_output_waits_in_a_pager(lab):
    program(lab, 'for (int i = 0; i < 4096; i++) printf("%1023d\\n", i);')
    with lab.start("run", "a.cu", "--time-limit", "1s") as running:
        first = running.stdout.readline()
        time.sleep(2.5)
        printed = first + running.stdout.read()
        assert running.wait() == 0, running.stderr.read()
    assert printed.split() == [str(i) for i in range(4096)]
