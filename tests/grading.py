"""A class of made-up submissions, and `lab grade` on it."""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from driving import EXERCISES

SUM = EXERCISES["reduce-sum"]
RIGHT = (SUM / "solution" / "reduce-sum.cu").read_text()
STARTER = (SUM / "starter" / "reduce-sum.cu").read_text()
RACY = (SUM / "wrong" / "no-barrier" / "reduce-sum.cu").read_text()


def succeeds(*argv):
    return shutil.which(argv[0]) and subprocess.run(argv, capture_output=True).returncode == 0


TRY_BUBBLEWRAP = ("bwrap", "--unshare-all", "--bind", "/", "/", "true")
# Not on a Mac, nor for an ordinary user where namespaces are restricted, as on Ubuntu 24.04.
HAS_SANDBOX = sys.platform == "linux" and (os.geteuid() == 0 or succeeds(*TRY_BUBBLEWRAP))
needs_sandbox = pytest.mark.skipif(not HAS_SANDBOX, reason="this machine cannot confine a submission")


def right_but(statement):
    """The solution of reduce-sum, with a statement at the start of solve."""
    source = RIGHT.replace("    int blocks =", f"    {statement}\n    int blocks =")
    assert source != RIGHT
    return "#include <csignal>\n#include <cstdio>\n#include <cstdlib>\n#include <unistd.h>\n" + source


class Class:
    def __init__(self, lab, exercise="reduce-sum", rubric=""):
        self.lab, self.exercise = lab, exercise
        self.out = lab.folder / "out"
        self.is_confined = HAS_SANDBOX
        self.set_rubric(rubric)

    def set_rubric(self, text):
        """nvcc takes seconds for each submission, so only the tests about it ask for it."""
        self.lab.write("out/rubric.yaml", text if "nvcc:" in text else f"nvcc: false\n{text}")

    def set_overrides(self, text):
        self.lab.write("out/overrides.yaml", text)

    def hand_in(self, student, source, file=None):
        self.lab.write(f"class/{student}/{file or self.exercise + '.cu'}", source)

    def fill(self, count):
        """Every other student fails one case. Gives the scores to expect."""
        for number in range(count):
            flaw = "if (n == 1024) return;" if number % 2 else ""
            self.hand_in(f"student-{number}", f"{right_but(flaw)}// {number}\n")
        return {f"student-{number}": 74.28 if number % 2 else 80 for number in range(count)}

    def command(self, *options):
        chosen = ["--exercise", self.exercise] if self.exercise else []
        unconfined = [] if self.is_confined or "--no-sandbox" in options else ["--no-sandbox"]
        return ["grade", "class", "--out", "out", *chosen, *unconfined, *options]

    def grade(self, *options, status=0, **more):
        """The JSON, with its students by id."""
        answer = json.loads(self.lab("--json", *self.command(*options), status=status, **more).stdout)
        answer["students"] = {student["student"]: student for student in answer.get("students", [])}
        return answer

    def rows(self):
        with open(self.out / "grades.csv", encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def scores(self):
        return {row["student"]: float(row["score"]) if row["score"] else None for row in self.rows()}

    def query(self, sql):
        with closing(sqlite3.connect(self.out / ".lab" / "grading.db")) as connection:
            return connection.execute(sql).fetchall()

    def runs(self):
        """How many runs of students' code the record holds."""
        return self.query("SELECT count(*) FROM runs WHERE grading_key LIKE 'student/%'")[0][0]


def marks(student, exercise=0):
    return {part: mark["score"] for part, mark in student["exercises"][exercise]["marks"].items()}


def reason(student, exercise=0):
    return student["exercises"][exercise]["reason"]
