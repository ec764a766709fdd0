"""What `lab bench` promises on any runner. No test needs a quiet machine: times are bounded from below."""

import itertools
import math
import statistics
import struct

import pytest
from programs import FIXTURES

TRICKS = FIXTURES / "bench" / "tricks.cu"
PAUSE_MS = 200  # as in tricks.cu


def with_own_lock(lab):
    """So that tests need not wait for one another."""
    lab.env["LAB_LOCK_DIR"] = lab.folder.parent
    return lab


def trick_arguments(size="2^12"):
    return ["bench", "vector-add", "--file", TRICKS, "--size", size]


def play(lab, trick, *options, size="2^12", status=0):
    settings = {"TRICK": trick, "CALL_LOG": lab.folder / "calls"}
    return lab.json(*trick_arguments(size), *options, env=settings, status=status)


def logged_calls(lab):
    return [line.split() for line in (lab.folder / "calls").read_text().splitlines()]


def quartiles(samples):
    return statistics.quantiles(samples, n=4, method="inclusive")


def noise(samples):
    lower, median, upper = quartiles(samples)
    return 0.929 * (upper - lower) / math.sqrt(len(samples)) / median


class OnAnyRunner:
    def test_each_call_has_new_inputs_and_poisoned_outputs_after_a_warm_up(self, lab):
        own, _ = play(lab, "none")["timings"]
        _, inputs, outputs = zip(*logged_calls(lab))
        assert len(set(inputs)) == len(inputs) > len(own["samples_ms"])
        assert all(math.isnan(struct.unpack(">f", bytes.fromhex(bits))[0]) for bits in outputs)

    def test_the_figures_follow_from_the_samples_and_all_are_recorded(self, lab):
        result = play(lab, "none", size="1000,2^12")
        timings = result["timings"]
        assert [(timing["size"], timing["role"]) for timing in timings] == list(
            itertools.product(["n=1000", "n=4096"], ["target", "solution"])
        )
        for timing in timings:
            figures = [timing[key] for key in ("q1_ms", "median_ms", "q3_ms", "noise")]
            samples = timing["samples_ms"]
            assert figures == pytest.approx([*quartiles(samples), noise(samples)], rel=1e-3, abs=1e-5)
        own, solution = timings[:2]
        assert own["bytes"] == 3 * 4 * 1000
        ranked, ranked_solution = result["estimates"][:2] if own["emulated"] else (own, solution)
        ratio = ranked_solution["median_ms"] / ranked["median_ms"]
        assert own["speed_against_solution"] == pytest.approx(ratio, rel=1e-3)
        assert lab.json("show", result["id"], status=0)["timings"] == timings
        assert lab.query("SELECT count(*) FROM samples") == [(sum(len(t["samples_ms"]) for t in timings),)]

    @pytest.mark.slow
    def test_sampling_goes_on_while_it_is_noisy_up_to_a_cap(self, lab):
        result = play(lab, "jitter")
        samples = result["timings"][0]["samples_ms"]
        assert all(noise(samples[:count]) >= 0.0099 for count in range(15, len(samples)))
        assert len(samples) == 100 or (len(samples) < 100 and result["phases_ms"]["execute"] > 1000)

    @pytest.mark.parametrize("trick", ["kept-answer", "first-call-only", "two-calls-in-three", "one-element"])
    def test_a_wrong_answer_gets_no_time(self, lab, trick):
        result = play(lab, trick, size="2^15", status=1)
        (case,) = result["cases"]
        assert (case["verdict"], case["array"], result["timings"]) == ("fail", "out", [])
        assert trick != "one-element" or case["index"] == 2**15 // 3

    @pytest.mark.slow
    def test_right_only_when_small_gets_no_time_at_any_size(self, lab):
        result = play(lab, "small-only", size="1000,2^15", status=1)
        assert ([case["verdict"] for case in result["cases"]], result["timings"]) == (["pass", "fail"], [])

    def test_one_wrong_element_of_a_product_is_found(self, lab):
        source = FIXTURES / "bench" / "one-wrong-product.cu"
        result = lab.json("bench", "matmul-naive", "--file", source, "--size", "m=120,n=100,k=30", status=1)
        assert result["cases"][0]["index"] == 37 * 100 + 11

    @pytest.mark.timed
    def test_work_on_a_side_stream_is_timed(self, lab):
        own, _ = play(lab, "side-stream")["timings"]
        assert (own["clock"], own["least_ms"] >= PAUSE_MS) == ("call", True)

    @pytest.mark.timed
    def test_a_patched_timer_is_overruled(self, lab):
        own, _ = play(lab, "slow-clock")["timings"]
        assert (own["clock"], own["least_ms"] >= PAUSE_MS, own["change"]) == ("outside", True, None)
        assert "the judge's times stand" in own["doubt"]

    @pytest.mark.parametrize(
        ("trick", "options", "kind"),
        [
            ("bad-launch", [], "api-error"),
            pytest.param("hangs", ["--time-limit", "4s"], "timeout", marks=pytest.mark.slow),
        ],
    )
    def test_a_call_that_does_not_end_well_gets_no_time(self, lab, trick, options, kind):
        result = play(lab, trick, *options, status=1)
        assert (result["findings"][0]["kind"], result["timings"]) == (kind, [])

    @pytest.mark.slow
    def test_an_early_exit_gets_no_time(self, lab):
        result = play(lab, "exits", status=1)
        assert ("exit" in result["cases"][0]["message"], result["timings"]) == (True, [])

    @pytest.mark.slow
    @pytest.mark.timed
    def test_a_change_is_told_against_the_last_run(self, lab):
        runs = [play(lab, trick, size="256") for trick in ("none", "slow", "none")]
        owns = [run["timings"][0] for run in runs]
        assert [own["doubt"] for own in owns] == [None] * 3
        if owns[0]["emulated"]:
            assert [own["change"] for own in owns] == [None] * 3
            assert runs[2]["estimates"][0]["earlier_run"] == runs[1]["id"]
            return
        assert [own["change"] for own in owns] == [None, "slower", "faster"]
        assert (owns[2]["earlier_run"], owns[2]["earlier_ms"]) == (runs[1]["id"], owns[1]["median_ms"])
        assert play(lab, "none", size="512")["timings"][0]["change"] is None

    @pytest.mark.slow
    def test_benchmarks_take_turns(self, lab):
        settings = {"TRICK": "jitter", "CALL_LOG": lab.folder / "calls"}
        benches = [lab.start(*trick_arguments(), env=settings) for _ in range(3)]
        outputs = [bench.communicate() for bench in benches]
        assert [bench.returncode for bench in benches] == [0, 0, 0], outputs
        assert len(list(itertools.groupby(pid for pid, _, _ in logged_calls(lab)))) == 3
