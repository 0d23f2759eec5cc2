"""GPU models, occupancy and block placement, against a real H100's answers where there are some."""

import json
import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from cudasim_lab.hardware import (
    HISTORY,
    MODELS,
    device_attributes,
    find_model,
    occupancy,
    place_blocks,
)

RECORDED = json.loads(
    (Path(__file__).parents[1] / "corpus/device.json").read_text(encoding="utf-8")
)
H100 = MODELS["h100"]


def test_h100_describes_itself_as_the_real_one_does():
    assert H100.name == RECORDED["name"]
    assert list(H100.compute_capability) == RECORDED["compute_capability"]
    assert H100.memory_bytes == RECORDED["total_memory_bytes"]
    assert device_attributes(H100) == RECORDED["attributes"]


@pytest.mark.parametrize("case", RECORDED["occupancy"], ids=lambda case: str([*case.values()]))
def test_occupancy_is_the_drivers(case):
    question = dict(case)
    answer = question.pop("active_blocks_per_sm")
    assert occupancy(H100, **question).blocks_per_sm == answer


@pytest.mark.parametrize(
    ("key", "fp32_tflops", "fp64_tflops", "memory_clock_mhz"),
    [("t4", 8.141, 0.2544, 5001), ("a100", 19.49, 9.746, 1215), ("rtx4090", 82.58, 1.29, 10501)],
)
def test_derived_figures_are_the_published_ones(key, fp32_tflops, fp64_tflops, memory_clock_mhz):
    model = MODELS[key]
    assert model.fp32_flops / 1e12 == pytest.approx(fp32_tflops, rel=1e-3)
    assert model.fp64_flops / 1e12 == pytest.approx(fp64_tflops, rel=1e-3)
    assert device_attributes(model)["MEMORY_CLOCK_RATE"] == memory_clock_mhz * 1000


def test_history_runs_from_the_g80_through_every_simulated_gpu():
    assert HISTORY[0].compute_capability == (1, 0)
    assert all(older.year <= newer.year for older, newer in pairwise(HISTORY))
    listed = {(gpu.name, gpu.fp32_flops) for gpu in HISTORY}
    assert {(model.name, model.fp32_flops) for model in MODELS.values()} < listed


@pytest.mark.parametrize("name", ["rtx4090", " RTX 4090 ", "rtx-4090", "NVIDIA GeForce RTX_4090"])
def test_names_are_forgiving(name):
    assert find_model(name) is MODELS["rtx4090"]


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_drivers_name_finds_a_model(model):
    assert find_model(model.name) is model


@pytest.mark.parametrize("name", ["", "h10", "GeForce 8800 GTX", None])
def test_an_unknown_name_lists_the_choices(name):
    with pytest.raises(ValueError, match="choose from t4, a100, h100, rtx4090"):
        find_model(name)


def test_a_made_up_gpu_scales_and_says_what_it_is():
    half = find_model("h100", sms=np.int64(66))
    assert "Made-up" in half.name
    assert half.fp32_flops == H100.fp32_flops / 2
    assert half.memory_bandwidth == H100.memory_bandwidth / 2
    assert half.l2_bytes == H100.l2_bytes / 2
    assert half.memory_bytes == H100.memory_bytes
    assert len({half, find_model("H100", sms=66), H100}) == 2


@pytest.mark.parametrize("sms", [0, -1, 2.5, "4", True])
def test_sms_must_be_a_count(sms):
    with pytest.raises(ValueError, match="sms must be a whole number, 1 or more"):
        find_model("h100", sms=sms)


@pytest.mark.parametrize(
    ("key", "question", "blocks", "fraction", "limited_by"),
    [
        ("h100", (256, 32, 0), 8, 1, "warps"),
        ("h100", (32, 32, 0), 32, 0.5, "blocks"),
        ("h100", (256, 64, 0), 4, 0.5, "registers"),
        ("h100", (256, 32, 49152), 4, 0.5, "shared memory"),
        ("h100", (256, 32, 232449), 0, 0, "shared memory"),
        ("t4", (256, 32, 0), 4, 1, "warps"),
        ("t4", (32, 32, 4353), 14, 14 / 32, "shared memory"),  # 15 if rounded to 128 bytes
        ("rtx4090", (1024, 32, 0), 1, 2 / 3, "warps"),
        ("rtx4090", (32, 32, 0), 24, 0.5, "blocks"),
    ],
)
def test_occupancy_names_its_limit(key, question, blocks, fraction, limited_by):
    fit = occupancy(MODELS[key], *question)
    assert (fit.blocks_per_sm, fit.fraction, fit.limited_by) == (blocks, fraction, limited_by)
    assert fit.warps_per_sm == blocks * question[0] // 32


def test_occupancy_reports_each_limit_alone():
    limits = occupancy(H100, 256, 72, 49152).limits
    assert limits == {"warps": 8, "blocks": 32, "registers": 3, "shared memory": 4}


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ((0, 32, 0), "threads_per_block .* from 1 to 1024, not 0"),
        ((1025, 32, 0), "threads_per_block .* not 1025"),
        ((32, 256, 0), "registers_per_thread .* from 1 to 255"),
        ((32, 32, -1), "shared_bytes .* 0 or more"),
    ],
)
def test_occupancy_refuses_impossible_kernels(question, message):
    with pytest.raises(ValueError, match=message):
        occupancy(H100, *question)


def test_blocks_spread_across_sms_and_then_run_in_waves():
    placed = place_blocks([1] * 5, sms=2, blocks_per_sm=2)
    expected = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0), (0, 0, 1)]
    assert [(p.sm, p.slot, p.start) for p in placed] == expected
    assert place_blocks([], 2, 2) == []


@pytest.mark.parametrize("seed", range(10))
def test_each_block_takes_a_slot_as_soon_as_one_is_free(seed):
    rng = random.Random(seed)
    sms, slots = rng.randint(1, 5), rng.randint(1, 3)
    durations = np.array([rng.randint(0, 9) for _ in range(60)])
    placed = place_blocks(durations, sms, slots)
    assert [(p.block, p.end - p.start) for p in placed] == list(enumerate(durations))
    free_from = {(sm, slot): 0 for sm in range(sms) for slot in range(slots)}
    for p in placed:
        assert p.start == free_from[p.sm, p.slot] == min(free_from.values())
        free_from[p.sm, p.slot] = p.end


@pytest.mark.parametrize("duration", [-1, float("nan"), float("inf")])
def test_placement_refuses_impossible_durations(duration):
    with pytest.raises(ValueError, match="block 1 needs a finite duration"):
        place_blocks([1, duration], 2, 2)


def test_placement_refuses_a_block_that_fits_nowhere():
    with pytest.raises(ValueError, match="blocks_per_sm"):
        place_blocks([1], 2, 0)
