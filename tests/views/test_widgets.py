"""The other widgets, driven on saved pages and checked against what Python knows."""

import re

import numpy as np
import pytest
from view_kernels import LAUNCHES, empty, launch_of, line_of, overlapped, paint, two_barriers

import cudasim_lab as lab
from cudasim_lab import views
from cudasim_lab.hardware import MODELS, occupancy

expect = pytest.importorskip("playwright.sync_api").expect


def slide(page, label, text):
    """Move a slider to the stop that reads `text`."""
    found = page.get_by_role("slider", name=label, exact=True).evaluate(
        """(input, text) => {
          for (let stop = 0; stop <= input.max; stop++) {
            input.value = stop;
            input.dispatchEvent(new Event("input"));
            if (input.ariaValueText === text) return true;
          }
        }""",
        str(text),
    )
    assert found


def terms(page, line):
    return page.locator(".csl-worked").nth(line).locator(".csl-term b").all_text_contents()


@pytest.mark.parametrize(("name", "block_size"), [("small", 8), ("cpp", 32)])
def test_indexing_works_out_a_threads_index(show, name, block_size):
    page, i = show(views.indexing(launch_of(name))), block_size + 5
    page.locator(f".csl-elements [data-element='{i}']").click()
    assert terms(page, 0) == ["1", str(block_size), "5"]
    assert terms(page, 1) == [str(i), str(launch_of(name).inputs["out"].size)]
    expect(page.locator(".csl-results").nth(0)).to_have_text(f"i = {i}")
    expect(page.locator(".csl-results").nth(1)).to_have_text("true")
    expect(page.locator(".csl-blocks [data-picked]")).to_have_attribute("data-thread", str(i))
    page.keyboard.press("End")
    expect(page.locator(".csl-results").last).to_have_text("false")
    expect(page.locator(".csl")).to_contain_text("is idle")


def test_indexing_spells_out_cuda_grid_on_each_axis(show):
    page = show(views.indexing(launch_of("paint")))
    page.locator(f".csl-elements [data-element='{9 * 11 + 6}']").click()
    assert (terms(page, 0), terms(page, 1)) == (["1", "4", "2"], ["2", "4", "1"])
    expect(page.locator(".csl")).to_contain_text(
        "Thread (2, 1) of block (1, 2) writes image[9, 6]."
    )
    expect(page.locator(".csl-blocks [data-look=masked]")).to_have_count(144 - 110)


def test_indexing_shows_every_thread_that_is_out_of_range(show):
    page = show(views.indexing(launch_of("unguarded")))
    expect(page.locator(".csl-blocks [data-look=fault]")).to_have_count(8)
    expect(page.locator(".csl-elements [data-look=fault]")).to_have_count(8)
    expect(page.locator(".csl-working")).to_contain_text("index 40, outside a")


def test_indexing_does_not_call_threads_idle_that_an_error_kept_from_running(show):
    view = views.indexing(lab.simulate(two_barriers[3, 32], np.zeros(32)))
    assert "32 idle" in str(view) and "64 never ran" in str(view)
    expect(show(view).locator(".csl-summary")).to_contain_text("32 idle64 never ran")


def test_indexing_follows_a_grid_stride_loop(show):
    page = show(views.indexing(launch_of("grid_stride")))
    page.keyboard.press("Home")
    expect(page.locator(".csl-elements [data-picked]")).to_have_text(["0", "16", "32", "48"])
    expect(page.locator(".csl-wires path")).to_have_count(4)


@pytest.mark.parametrize("name", sorted(LAUNCHES.keys() - {"cut", "oddities", "vector"}))
def test_indexing_counts_threads_as_its_text_does(show, name):
    view = views.indexing(launch_of(name))
    summary = show(view).locator(".csl-summary").text_content()
    working, idle, _ = str(view).splitlines()[1].split(", ")[-3:]
    assert f"{working.split()[0]} thread" in summary
    assert idle in summary


def test_the_profile_shows_the_counters_of_each_line(show):
    launch = launch_of("transpose")
    page, line = show(views.source(launch)), line_of(launch, "out[y, x]")
    row = page.locator(f"[data-line='{line}'] [role=cell]")
    expect(row.first).to_have_text(f"{launch.counters.by_line[line].instructions:,}")
    page.get_by_role("button", name="wavefronts").click()
    expect(row).to_have_text(["1,024", "97%", "32"])


def test_a_launch_that_was_not_traced_shows_its_profile(show):
    kernel, *arguments = LAUNCHES["add"]()
    with lab.record() as launches:
        kernel(*map(lab.cuda.to_device, arguments))
    expect(show(launches[0]).locator(".csl")).to_contain_text("This launch was not traced")


def test_blocks_flow_onto_as_many_sms_as_the_slider_says(show):
    page = show(views.blocks(count=24, sms=4))
    running = page.locator(".csl-gpu [data-look=series]")
    slide(page, "Time", "time 1.5")
    expect(running).to_have_text(["4", "5", "6", "7"])
    expect(page.locator(".csl-summary")).to_contain_text("6 waves")
    slider = page.get_by_role("slider", name="SMs")
    width = slider.bounding_box()["width"]
    slide(page, "SMs", 132)
    assert slider.bounding_box()["width"] == pytest.approx(width, abs=1)  # or it would jump
    expect(running).to_have_count(24)
    expect(page.locator(".csl-summary")).to_contain_text("24× as fast as on 1 SM108 SMs with no")  # noqa: RUF001
    page.get_by_role("slider", name="Time").press("End")
    expect(running).to_have_count(0)


def test_more_warps_hide_more_latency(show):
    page = show(views.latency(warps=2, work=4, wait=28))
    slide(page, "Cycle", "cycle 20")
    expect(page.locator(".csl-summary")).to_contain_text("25% of cycles")
    expect(page.locator(".csl-story")).to_contain_text("the scheduler has nothing to do")
    slide(page, "Warps", 8)
    expect(page.locator(".csl-summary")).to_contain_text("100% of cycles")
    expect(page.locator(".csl-story")).to_contain_text(
        "warp 5 issues an instruction, while 5 warps"
    )


@pytest.mark.parametrize(
    ("stride", "offset", "sectors", "wavefronts"),
    [(0, 0, 1, 1), (1, 1, 5, 1), (2, 0, 8, 2), (32, 0, 32, 32), (33, 0, 32, 1)],
)
def test_strides_draws_as_many_sectors_and_words_as_it_counts(
    show, stride, offset, sectors, wavefronts
):
    page = show(views.strides())
    slide(page, "Stride", stride)
    slide(page, "Offset", offset)
    costs = [int(text.split()[0]) for text in page.locator(".csl-verdict b").all_text_contents()]
    assert costs == [sectors, wavefronts]
    expect(page.locator(".csl-chart [data-look=wasted]")).to_have_count(sectors)
    depths = page.locator("[data-bank]").evaluate_all("all => all.map(bank => +bank.dataset.words)")
    assert max(depths) == wavefronts


@pytest.mark.parametrize(
    ("gpu", "threads", "registers", "kib"),
    [("h100", 96, 72, 3), ("t4", 512, 32, 40), ("t4", 32, 16, 80)],
)
def test_the_calculator_agrees_with_the_occupancy_model(show, gpu, threads, registers, kib):
    page = show(views.occupancy())
    page.get_by_label("GPU").select_option(MODELS[gpu].name)
    slide(page, "Threads in a block", threads)
    slide(page, "Registers for a thread", registers)
    slide(page, "Shared memory for a block", f"{kib} KiB")
    fit = occupancy(MODELS[gpu], threads, registers, 1024 * kib)
    summary = page.locator(".csl-summary")
    expect(summary).to_contain_text(
        f"occupancy{fit.warps_per_sm} of {MODELS[gpu].max_warps_per_sm}"
    )
    expect(summary).to_contain_text(fit.limited_by)


def test_the_timeline_has_a_bar_for_each_activity(show):
    timeline = overlapped()
    page = show(timeline)
    expect(page.locator(".csl-chart rect:has(title)")).to_have_count(len(timeline.activities))
    copy = next(a for a in timeline.activities if a.kind == "to_host")
    scrubber = page.get_by_role("slider", name="Time")
    share = (copy.start + copy.end) / 2 / timeline.seconds
    scrubber.fill(str(round(share * int(scrubber.get_attribute("max")))))
    expect(page.locator(".csl-moment dd").nth(1)).to_contain_text("copy to host, 8 MiB, pinned")
    expect(page.locator(".csl-moment dd").nth(2)).to_contain_text("copy to device")
    slide(page, "Zoom", "16×")  # noqa: RUF001
    assert page.locator(".csl-chart rect:has(title)").count() == 3


def test_a_step_of_the_timeline_goes_to_the_next_thing_that_happens(show):
    timeline = overlapped()
    page, seen = show(timeline), set()
    page.keyboard.press("Home")
    for _ in timeline.activities:
        page.keyboard.press("ArrowRight")
        rows = page.locator(".csl-moment dd").all_text_contents()[1:]
        seen |= {(k, re.split("[,:]", row)[0]) for k, row in enumerate(rows) if row != "idle"}
    assert len(seen) == sum(not activity.on_host for activity in timeline.activities)
    kernels = sum(a.end - a.start for a in timeline.activities if a.kind == "kernel")
    expect(page.locator(".csl-legend")).to_contain_text(f"kernel{kernels * 1e6:.3g} µs")


def test_an_empty_timeline_says_so(show):
    with lab.timeline() as timeline:
        pass
    expect(show(timeline).locator(".csl")).to_contain_text("Nothing was copied or launched")
    assert views.timeline(timeline).picture().startswith(b"\x89PNG")


EVERY_WIDGET = {
    "explorer": lambda: views.explorer(launch_of("tree")),
    "indexing": lambda: views.indexing(launch_of("volume")),
    "divergence": lambda: views.divergence(launch_of("branchy")),
    "memory": lambda: views.memory(launch_of("tiled")),
    "source": lambda: views.source(launch_of("tiled")),
    "blocks": lambda: views.blocks(launch_of("million"), sms=132),
    "latency": views.latency,
    "strides": views.strides,
    "occupancy": views.occupancy,
    "timeline": overlapped,
}


@pytest.mark.parametrize("name", EVERY_WIDGET)
def test_a_widget_is_dark_on_request_fits_and_labels_its_controls(show, name):
    page = show(EVERY_WIDGET[name](), color_scheme="dark")
    root = page.locator(".csl")
    expect(root).to_have_css("background-color", "rgb(25, 28, 36)")
    assert root.evaluate("root => root.scrollWidth <= root.clientWidth && root.clientWidth <= 700")
    unlabelled = page.locator("button, input, select, .csl-chart").evaluate_all(
        "all => all.filter(x => !x.ariaLabel && !(x.matches('button') && x.textContent)).length"
    )
    assert unlabelled == 0


@pytest.mark.parametrize("name", EVERY_WIDGET)
def test_a_saved_page_can_be_read_on_a_phone(show, settles, name):
    page = show(EVERY_WIDGET[name](), width=360)
    settles(page.locator(".csl"))
    for tab in page.locator(".csl-tabs button").all():
        tab.click()
        settles(page.locator(".csl"))


def test_indexing_does_not_call_an_element_untouched_if_its_block_is_not_traced(show):
    page = show(views.indexing(lab.simulate(paint[(16, 16), (5, 5)], empty(80, 80))))
    expect(page.locator(".csl-elements [data-look=masked]")).to_have_count(0)
    expect(page.locator(".csl-elements [data-look=unknown]").first).to_be_visible()
