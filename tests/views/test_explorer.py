"""The explorer and its parts, driven on saved pages and checked against the trace."""

import numpy as np
import pytest
from view_kernels import LAUNCHES, empty, launch_of, line_of, ramp

import cudasim_lab as lab
from cudasim_lab import cuda, views

expect = pytest.importorskip("playwright.sync_api").expect

# What the source shows in each step: its line, and the lanes of each look on each line.
WALK = """() => {
  const scrubber = document.querySelector(".csl-scrubber");
  return Array.from({ length: Number(scrubber.max) + 1 }, (_, step) => {
    scrubber.value = step;
    scrubber.dispatchEvent(new Event("input"));
    const lanes = {};
    for (const line of document.querySelectorAll(".csl-line")) {
      line.querySelectorAll(".csl-lanes i").forEach((cell, lane) => {
        ((lanes[cell.dataset.look] ??= {})[line.dataset.line] ??= []).push(lane);
      });
    }
    const { line } = document.querySelector("[aria-current]").dataset;
    return { line, story: document.querySelector(".csl-story").textContent, ...lanes };
  });
}"""


def cells(page, array, selector=""):
    """Each element that is shown, with its text."""
    found = page.locator(f"[data-array='{array}'] [data-element]{selector}")
    pairs = found.evaluate_all("all => all.map(cell => [cell.dataset.element, cell.textContent])")
    return {int(element): text for element, text in pairs}


def variable(page, name):
    return page.locator(f"[data-name='{name}'] .csl-value > span").all_text_contents()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_each_step_shows_the_line_and_lanes_of_the_trace(show):
    launch = launch_of("branchy")
    steps = show(views.divergence(launch)).evaluate(WALK)
    expected = [
        {str(e.span.line): e.lanes}
        for e in launch.trace.events
        if (e.kind, e.block, e.warp) == ("step", 0, 0)
    ]
    assert [step["active"] for step in steps] == [*expected, {"end": list(range(28))}]


def test_masked_lanes_stand_at_the_line_where_they_will_go_on(show):
    launch = launch_of("branchy")
    steps = show(views.divergence(launch)).evaluate(WALK)
    (step,) = (step for step in steps if step["line"] == str(line_of(launch, "total = 100")))
    assert step["masked"] == {
        str(line_of(launch, "total = 200")): [t for t in range(20, 32) if t % 4],
        str(line_of(launch, "for k")): list(range(0, 32, 4)),
    }
    assert "Then they split: 8 to line" in steps[1]["story"]
    assert any("lanes rejoined here" in step["story"] for step in steps)


def test_lanes_by_time_has_the_masks_and_can_be_clicked(show):
    launch = launch_of("branchy")
    page = show(views.divergence(launch))
    columns = page.locator(".csl-lanes-by-time g")
    heights = columns.evaluate_all(
        """all => all.map(g => [...g.querySelectorAll("[data-look=active]")]
            .reduce((sum, run) => sum + run.height.baseVal.value / 5, 0))"""
    )
    events = [e for e in launch.trace.events if (e.kind, e.block, e.warp) == ("step", 0, 0)]
    assert heights[:-1] == [len(e.lanes) for e in events]
    expect(page.locator(".csl-header")).to_contain_text(f"{launch.counters.warp_efficiency:.0%}")
    columns.nth(6).click()
    expect(page.locator("[aria-current]")).to_have_attribute("data-line", str(events[6].span.line))


def test_the_player_plays_pauses_and_steps_both_ways(show):
    page = show(launch_of("add"))
    readout = page.locator(".csl-readout")
    for keys, text in [
        ("Home", "1 / 16"),
        ("Shift+ArrowRight", "11 / 16"),
        ("ArrowLeft", "10 / 16"),
    ]:
        press(page, keys)
        expect(readout).to_have_text(text)
    page.get_by_label("Speed").select_option("16")
    page.get_by_label("Play", exact=True).click()
    expect(readout).to_have_text("16 / 16")
    page.get_by_label("Step through").select_option("block")
    expect(readout).to_have_text("4 / 4")
    page.get_by_label("Speed").select_option("0.5")
    script = "button => [1, 2].map(() => (button.click(), button.ariaLabel))"
    assert page.locator(".csl-primary").evaluate(script) == ["Pause", "Play"]


@pytest.mark.parametrize(("motion", "plays"), [("no-preference", True), ("reduce", False)])
def test_it_plays_by_itself_only_if_motion_is_welcome(show, motion, plays):
    page = show(views.explorer(launch_of("tiled"), play=True), reduced_motion=motion)
    page.evaluate(
        "async () => { for (let k = 0; k < 5; k++) await new Promise(requestAnimationFrame); }"
    )
    expect(page.get_by_label("Pause")).to_have_count(int(plays))


def test_memory_holds_the_inputs_at_the_start_and_the_result_at_the_end(show):
    launch = launch_of("small")
    page = show(launch)
    press(page, "Home")
    assert cells(page, "a") == {k: str(k) for k in range(20)}
    assert set(cells(page, "out").values()) == {"?"}
    press(page, "ArrowRight", "ArrowRight")
    assert cells(page, "out", "[data-look=store]") == {k: str(2 * k) for k in range(8)}
    press(page, "End")
    assert list(map(float, cells(page, "out").values())) == launch.arrays["out"].tolist()


def test_a_shared_tile_is_the_blocks_own_and_fills_up_by_the_barrier(show):
    launch = launch_of("tiled")
    page = show(views.explorer(launch, block=2))
    page.get_by_role("button", name="Values").click()
    assert list(cells(page, "tile_a").values()).count("?") == 256 - 32
    page.get_by_role("button", name="Next barrier").click()
    expect(page.locator(".csl-story")).to_contain_text("Every warp of block (0, 1) has arrived")
    shown = np.array(list(cells(page, "tile_a").values()), float).reshape(16, 16)
    assert (shown == launch.inputs["a"][16:, :16]).all()
    press(page, "ArrowLeft")
    expect(page.locator(".csl-dots [data-look=waiting]")).to_have_count(256)


def test_the_unused_end_of_a_shared_array_is_left_out(show):
    @cuda.jit
    def few():
        tile = cuda.shared.array(256, np.float32)
        tile[cuda.threadIdx.x] = 1

    assert "".join(cells(show(lab.simulate(few[1, 8])), "tile").values()) == "1" * 8 + "?" * 24


def test_arrays_that_overlap_show_each_others_writes(show):
    @cuda.jit
    def overwrite(whole, tail):
        tail[cuda.threadIdx.x] = -whole[0] - 1

    x = cuda.to_device(ramp(8))
    page = show(lab.simulate(overwrite[1, 2], x, x[4:]))
    assert list(cells(page, "whole").values()) == ["0", "1", "2", "3", "-1", "-1", "6", "7"]


def test_a_lane_is_named_in_the_element_that_it_touches(show):
    page = show(views.memory(launch_of("gather"), "x"))
    lanes = page.locator("[data-lane]").evaluate_all(
        "all => all.map(cell => [Number(cell.dataset.lane), Number(cell.dataset.element)])"
    )
    assert lanes == [[lane, 3 * lane] for lane in range(32)]
    expect(page.locator(".csl-verdict")).to_have_text(
        "12 sectors: 384 bytes move, and 256 of them (67%) are wasted."
    )
    expect(page.locator(".csl-chart [data-look=wasted]")).to_have_count(12)


def test_memory_opens_on_the_worst_bank_conflict(show):
    page = show(views.memory(launch_of("transpose"), "tile"))
    expect(page.locator(".csl-verdict")).to_contain_text("32 wavefronts: a bank conflict")
    expect(page.locator("[data-bank='0']")).to_have_attribute("data-words", "32")
    assert list(cells(page, "tile", "[data-look=load]")) == list(range(0, 1024, 32))


def test_a_click_on_an_element_lists_who_touches_it_and_goes_there(show):
    launch = launch_of("transpose")
    page = show(views.memory(launch, "tile"))
    page.locator("[data-element='34']").click()
    entries = page.locator(".csl-history button")
    expect(entries).to_have_text(
        [
            f"block 0, thread (2, 1) writes 34 on line {line_of(launch, 'tile[y, x]')}",
            f"block 0, thread (1, 2) reads 34 on line {line_of(launch, 'out[y, x]')}",
        ]
    )
    entries.first.click()
    expect(page.locator(".csl-thread")).to_contain_text(
        "reads 34 from a[1, 2], writes 34 to tile[1, 2]"
    )


def test_the_keyboard_picks_lanes_and_wanders_through_a_large_array(show):
    launch = launch_of("gather")
    page = show(launch)
    press(page, "ArrowDown", "ArrowDown", "ArrowDown")
    expect(page.locator(".csl-thread")).to_contain_text("Thread 2, in lane 2, reads 6 from x[6]")
    press(page, "Escape")
    page.get_by_label("x: arrow keys").focus()
    press(page, *["ArrowDown"] * 21, "ArrowRight")
    assert cells(page, "x", "[data-picked]") == {321: "321"}
    expect(page.locator(".csl-history")).to_contain_text("x[321] is not touched in the trace")


def test_variables_follow_the_cursor_lane_by_lane(show):
    launch = launch_of("branchy")
    page = show(views.explorer(launch, show="variables", line=line_of(launch, "total = 0")))
    assert variable(page, "t") == [str(t) for t in range(32)]
    assert variable(page, "total") == ["·" if t % 4 else "0" for t in range(32)]
    page.locator(f"[data-line='{line_of(launch, 'out[')}'] .csl-line-number").click()
    assert list(map(int, variable(page, "total")[:28])) == launch.arrays["out"][:28].tolist()


def test_awkward_values_are_shown_exactly(show):
    launch = launch_of("oddities")
    page = show(views.explorer(launch, show="variables"))
    press(page, "End")
    assert list(map(int, variable(page, "whole"))) == launch.inputs["longs"].tolist()
    assert variable(page, "real")[:6] == ["nan", "inf", "-inf", "-0", "0.1", "1e-30"]
    assert variable(page, "flag") == ["False"] * 4 + ["True"] * 4


def test_any_traced_block_and_thread_can_be_picked(show):
    page = show(views.explorer(launch_of("volume"), show="grid"))
    page.get_by_label("Block (1, 0, 1)").click()
    page.get_by_title("thread (3, 1, 0):").click()
    expect(page.locator(".csl-thread")).to_contain_text("writes 217 to volume[2, 1, 7]")


def test_a_page_says_that_it_cannot_trace_another_block(show):
    page = show(launch_of("million"))
    page.get_by_label("blockIdx.x").fill("4095")
    expect(page.locator(".csl-story")).to_contain_text("write out[1048320…1048351]")
    page.get_by_label("blockIdx.x").fill("77")
    expect(page.get_by_role("status")).to_contain_text("Block 77 is not in this page's trace")


def test_a_findings_label_points_at_its_access_on_a_line_that_wraps(show):
    @cuda.jit
    def lengthy(x, out):
        the_position_of_this_thread = cuda.threadIdx.x
        x[the_position_of_this_thread] = 1
        out[the_position_of_this_thread] = 2 * the_position_of_this_thread + 3 * x[0]

    page = show(lab.simulate(lengthy[1, 32], np.zeros(32), np.zeros(32)))
    page.locator(".csl-finding").first.click()
    line = page.locator(".csl-line", has=page.locator(".csl-labels span")).last
    mark, label = line.locator("[data-mark=finding]").first, line.locator(".csl-labels span")
    assert mark.bounding_box()["y"] > line.bounding_box()["y"] + 15
    assert label.bounding_box()["x"] == pytest.approx(mark.bounding_box()["x"], abs=2)


def test_a_cut_trace_says_so(show):
    lab.limits.trace_events = 400
    page = show(lab.simulate(*LAUNCHES["tiled"]()))
    expect(page.get_by_role("status")).to_contain_text("The trace of this block is cut after")
    press(page, "End")
    expect(page.locator(".csl-story")).to_contain_text("The trace is cut here")
    expect(show(launch_of("tiled")).get_by_role("status")).to_be_empty()


def test_the_story_names_exactly_the_elements_and_values(show):
    @cuda.jit
    def wander(x, square):
        t = cuda.threadIdx.x
        total = x[(t + 40) % 64]
        total += x[2 * t]
        total += x[t * t % 61]
        square[t % 8, t % 8] = 0
        square[t // 8, t % 8] = total
        half, view = 16, x[32:]
        x[t] = view[half]

    page = show(lab.simulate(wander[1, 32], ramp(64), empty(8, 8)))
    story = " ".join(step["story"] for step in page.evaluate(WALK))
    for words in [
        "set t to 0, 1 … 31.",
        "read x[0…7] and x[40…63],",
        "read x[0, 2 … 62],",
        f"read {len({t * t % 61 for t in range(32)})} elements of x,",
        "write 8 elements of square.",
        "write square[0…3, 0…7].",
        "set half to 16.",
        "They read x[48].",  # in a step of its own, though under another name
    ]:
        assert words in story


def test_controls_and_keys_appear_only_if_they_apply(show):
    page = show(launch_of("markup"))
    expect(page.locator(".csl-picker > *, [aria-label='Step through']")).to_have_count(0)
    assert not any(word in page.locator(".csl").text_content() for word in ("masked", "being read"))
    page = show(launch_of("tree"))
    expect(page.get_by_label("Step through").locator("option")).to_have_count(3)
    assert all(word in page.locator(".csl").text_content() for word in ("masked", "being read"))


def test_a_race_opens_with_both_threads_and_the_element_marked(show):
    launch = launch_of("race")
    finding, page = launch.findings[0], show(launch)
    assert page.locator(".csl-labels span").all_text_contents() == [x.text for x in finding.labels]
    assert tuple(cells(page, "tile", "[data-finding]")) == finding.element
    warps = sorted({witness.thread // 32 for witness in finding.witnesses})
    expect(page.locator(".csl-warp[data-finding]")).to_have_text(list(map(str, warps)))
    for witness in finding.witnesses:
        page.get_by_role("button", name=f"Go to thread {witness.thread} ").click()
        lanes = page.locator(f"[data-line='{witness.span.line}'] .csl-lanes i")
        expect(lanes.nth(witness.thread % 32)).to_have_attribute("data-finding", "true")


def test_a_race_between_blocks_that_were_not_traced_can_be_visited(show):
    page = show(launch_of("far_race"))
    for block in (20, 30):
        page.get_by_role("button", name=f"Go to thread 3 of block {block}").click()
        expect(page.locator(".csl-thread")).to_contain_text(f"writes {block} to out[1]")


def test_an_index_out_of_bounds_opens_where_the_launch_stops(show):
    page = show(launch_of("unguarded"))
    expect(page.locator(".csl-story")).to_contain_text(
        "Lanes 8…15 use index 40…47, outside a. The launch stops here."
    )
    expect(page.locator(".csl-lanes [data-look=fault]")).to_have_count(8)
    press(page, "Home")
    page.locator("summary").first.click(click_count=2)  # closed, and opened again
    expect(page.locator(".csl-lanes [data-look=fault]")).to_have_count(8)


def test_a_finding_past_the_cut_is_not_pinned_on_another_moment(show):
    @cuda.jit
    def overrun(out):
        for k in range(300):
            out[k] = k

    lab.limits.trace_events = 100
    page = show(lab.simulate(overrun[1, 1], empty(299)))
    expect(page.get_by_role("status")).to_contain_text(
        "cut before that moment, so this page cannot"
    )


def test_barrier_divergence_shows_both_groups_waiting(show):
    launch = launch_of("barriers")
    first, second = map(str, launch.findings[0].lines)
    last = show(launch).evaluate(WALK)[-1]
    assert last["waiting"] == {first: list(range(16)), second: list(range(16, 32))}


def test_steps_go_into_device_functions_and_back(show):
    launch = launch_of("recursion")
    lines = [step["line"] for step in show(launch).evaluate(WALK)]
    assert lines.count(str(line_of(launch, "if n <= 1"))) == 4
    assert lines[-2:] == [str(line_of(launch, "out[t]")), "end"]


def test_cuda_cpp_shows_only_the_functions_that_run(show):
    page = show(launch_of("cpp"))
    listing = page.locator(".csl-listing").text_content()
    assert "twice(float v)" in listing
    assert "unused" not in listing
    press(page, "End")
    assert cells(page, "out") == {k: str(2 * k) for k in range(50)}


def test_a_vector_access_is_one_request(show):
    page = show(views.memory(launch_of("vector"), "x"))
    expect(page.locator(".csl-verdict")).to_contain_text("16 sectors: 512 bytes move, and all")
    assert len(cells(page, "x", "[data-look=load]")) == 128


def test_output_appears_as_it_is_printed(show):
    launch = launch_of("volume")
    page = show(views.explorer(launch, show="output"))
    printed = page.locator(".csl-output div:not([data-future])")
    expect(printed).to_have_count(0)
    press(page, "End")
    expect(printed).to_have_text(launch.output.splitlines())


def test_source_names_and_output_stay_text(show):
    launch = launch_of("markup")
    page = show(views.explorer(launch, show="output"))
    expect(page.locator(".csl-output div").first).to_have_text(launch.output.splitlines()[0])
    expect(page.locator(".csl-listing")).to_contain_text("# 🙂 <b>bold</b>")
    expect(page.locator("[data-mark=store]").first).to_have_text("größe")
    assert page.locator("img").count() == 0
    assert page.title().startswith("markup[1, 2]")


@pytest.mark.parametrize("name", sorted(LAUNCHES.keys() - {"cut"}))
def test_every_tab_works_from_start_to_end_and_fits_the_column(show, name):
    overflows = show(launch_of(name)).evaluate(
        """() => [...document.querySelectorAll(".csl-tabs button")].filter((tab) => {
          const [root, scrubber] = [".csl", ".csl-scrubber"].map((x) => document.querySelector(x));
          tab.click();
          for (const share of [0, 0.3, 0.7, 1]) {
            scrubber.value = Math.round(share * scrubber.max);
            scrubber.dispatchEvent(new Event("input"));
          }
          return root.scrollWidth > root.clientWidth || /undefined|NaN|null/.test(root.textContent);
        }).map((tab) => tab.textContent)"""
    )
    assert overflows == []
