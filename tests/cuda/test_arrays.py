"""Device arrays: allocation, copies, views, and the memory that they take."""

import numpy as np
import pytest

import cudasim_lab as lab
from cudasim_lab import cuda


@cuda.jit
def copy(source, target):
    i = cuda.grid(1)
    if i < target.size:
        target[i] = source[i]


def uninitialized_reads(array):
    launch = lab.simulate(copy[1, 32], array, np.zeros(array.size, array.dtype))
    return [finding for finding in launch.findings if finding.kind == "uninitialized-read"]


def test_views_agree_with_numpy():
    random = np.random.default_rng(0)
    host = np.arange(4 * 5 * 6, dtype=np.int16).reshape(4, 5, 6)

    def index(length):
        if random.random() < 0.3:
            return int(random.integers(-length, length))
        start, stop = (int(n) for n in random.integers(-8, 8, 2))
        return slice(start, stop, int(random.integers(1, 4)))

    for order in "CF" * 100:
        mirror = host.copy(order)
        device = cuda.to_device(mirror)
        key = tuple(index(length) for length in host.shape[: random.integers(1, 4)])
        np.testing.assert_array_equal(np.asarray(device[key]), mirror[key], strict=True)
        device[key] = mirror[key] = -1
        np.testing.assert_array_equal(device.copy_to_host(), mirror)


def test_reshape_squeeze_view_and_split_share_memory():
    line = cuda.to_device(np.arange(8, dtype=np.int32))
    line.reshape(2, 1, -1).squeeze()[1, 0] = 40
    line.view(np.uint8)[0] = 7
    *_, last = line.split(3)
    last[:] = np.array([60, 70], np.int32)
    assert list(line) == [7, 1, 2, 3, 40, 5, 60, 70]


def test_a_broadcast_array_takes_the_memory_of_one_row():
    host = np.broadcast_to(np.arange(4.0), (1000, 4))
    device = cuda.to_device(host)
    assert (device.strides, device.alloc_size) == ((0, 8), 32)
    np.testing.assert_array_equal(device.copy_to_host(), host)


def test_records():
    dtype = np.dtype([("mass", np.float32), ("position", np.int16, 3)], align=True)
    bodies = cuda.to_device(np.zeros(2, dtype))
    bodies[1]["mass"] = 2.5
    bodies[1]["position"][2] = 9
    assert bodies[1]["mass"] == 2.5
    assert bodies.copy_to_host()["position"].tolist() == [[0, 0, 0], [0, 0, 9]]
    assert cuda.to_device(bodies.copy_to_host()[1]).copy_to_host()["mass"] == 2.5


def test_new_arrays_are_poisoned_until_they_are_written():
    array = cuda.device_array(8, np.float32)
    assert np.isnan(array.copy_to_host()).all()
    array[:4] = 1
    assert not uninitialized_reads(array[:4])
    assert uninitialized_reads(array)
    twin = cuda.to_device(np.zeros(8, np.float32))
    twin.copy_to_device(array)
    assert uninitialized_reads(twin)
    array.copy_to_device(np.ones(8, np.float32))
    assert not uninitialized_reads(array)
    assert uninitialized_reads(cuda.to_device(np.ones(8), copy=False))


def test_copy_to_device_takes_any_host_order():
    device = cuda.device_array((2, 3), np.int64)
    host = np.arange(12).reshape(4, 3)[::2]
    device.copy_to_device(host)
    np.testing.assert_array_equal(device, host)


def table():
    return cuda.to_device(np.zeros((4, 6), np.float32))


@pytest.mark.parametrize(
    ("mistake", "builtin", "words"),
    [
        (lambda: cuda.device_array(10 / 2), TypeError, "//"),
        (lambda: cuda.device_array(np.int64(3)), TypeError, "int(...)"),
        (lambda: cuda.device_array((2, -1)), ValueError, "negative"),
        (lambda: cuda.device_array(3, 4), TypeError, "one tuple"),
        (lambda: cuda.device_array(3, order="K"), ValueError, "order"),
        (lambda: cuda.device_array(3, strides=(8, 8)), ValueError, "strides"),
        (lambda: cuda.device_array_like((3, 4)), AttributeError, "cuda.device_array"),
        (lambda: cuda.to_device([[1], [2, 3]]), ValueError, "cannot be made into an array"),
        (lambda: cuda.to_device([1, None]), TypeError, "Python objects"),
        (lambda: cuda.to_device(np.zeros((3, 3))[:, 0]), ValueError, "ascontiguousarray"),
        (lambda: cuda.to_device(np.zeros(3), np.float32), TypeError, "stream"),
        (lambda: cuda.to_device(np.zeros(3), to=np.zeros(3)), TypeError, "device array"),
        (lambda: table().copy_to_host(np.zeros((4, 6))), TypeError, "incompatible dtype"),
        (lambda: table().copy_to_host(np.zeros((4, 6), "f4", "F")), ValueError, "strides"),
        (lambda: table().copy_to_host(table()), AttributeError, "NumPy array"),
        (lambda: table()[::-1].copy_to_host(), NotImplementedError, "reversed"),
        (lambda: table()[:, 0].copy_to_device(np.zeros(4, "f4")), ValueError, "non-contiguous"),
        (lambda: table().copy_to_device(0), AttributeError, "[:] = value"),
        (lambda: table()[4], IndexError, "out of bounds"),
        (lambda: table()[0, 0, 0], IndexError, "too many"),
        (lambda: table()[[0, 1]], TypeError, "integers and slices"),
        (lambda: table()[1.0], TypeError, "integers and slices"),
        (lambda: table().setitem(0, np.zeros(5)), ValueError, "shape (5,)"),
        (lambda: table().setitem(0, 1j), TypeError, "complex128"),
        (lambda: table().reshape(5, 5), ValueError, "size 24"),
        (lambda: table()[:, :3].reshape(12), NotImplementedError, "copy"),
        (lambda: table()[:, ::2].ravel(), NotImplementedError, "copy"),
        (lambda: table()[0].T, NotImplementedError, "2-D"),
        (lambda: table().sum(), AttributeError, "copy_to_host().sum"),
        (lambda: 2 * table(), TypeError, "kernel"),
        (lambda: cuda.todevice, AttributeError, "cuda.to_device"),
    ],
)
def test_mistakes_are_explained(mistake, builtin, words):
    with pytest.raises(lab.CudaError) as refusal:
        mistake()
    assert isinstance(refusal.value, builtin)
    assert words in str(refusal.value)


def used():
    free, total = cuda.current_context().get_memory_info()
    return total - free


def test_memory_is_freed_with_the_last_view():
    cuda.close()
    array = cuda.device_array(1000, np.float32)
    view = array[:1]
    del array
    assert used() == 4000
    del view
    copy[1, 32](np.zeros(32), np.zeros(32))
    assert used() == 0


def test_the_limit_counts_every_array_and_can_be_raised():
    cuda.close()
    lab.limits.device_memory = 10_000
    kept = cuda.device_array(1000)
    with pytest.raises(lab.LimitError, match=r"lab.limits.device_memory = 16_000"):
        cuda.device_array(1000)
    assert used() == kept.nbytes
    lab.limits.device_memory = 16_000
    assert cuda.device_array(1000).size == 1000


def test_garbage_is_collected_before_memory_is_refused():
    cuda.close()
    lab.limits.device_memory = 10_000
    cycle = [cuda.device_array(1000)]
    cycle.append(cycle)
    del cycle
    assert cuda.device_array(1000).size == 1000


def test_more_than_the_gpu_has_is_the_gpus_refusal():
    lab.use_device("t4")
    with pytest.raises(cuda.cudadrv.driver.CudaAPIError, match=r"out of memory.*Tesla T4"):
        cuda.device_array(20 * 10**9, np.uint8)


def test_close_destroys_arrays_and_streams_but_not_kernels():
    array, stream = cuda.to_device(np.ones(4)), cuda.stream()
    cuda.close()
    for use in (array.copy_to_host, lambda: copy[1, 4](array, array), stream.synchronize):
        with pytest.raises(lab.LaunchError, match="closed or reset"):
            use()
    out = np.zeros(4)
    copy[1, 4](np.ones(4), out)
    assert out.all()


@pytest.mark.parametrize("allocate", [cuda.managed_array, cuda.mapped_array])
def test_kernels_use_managed_and_mapped_arrays_in_place(allocate, recwarn):
    source, target = allocate(8, np.int32), allocate(8, np.int32)
    source[:] = np.arange(8)
    source += 1
    copy[1, 8](source, target)
    assert source[0] == 1  # the kernel only reads this one
    cuda.synchronize()
    assert target.sum() == 36
    assert not recwarn.list
    with pytest.raises(lab.LaunchError, match="whole array"):
        copy[1, 8](source[2:], target[2:])


@pytest.mark.parametrize("use", [lambda a: a[0], np.sum, str, lambda a: np.allclose(a[2:], 1)])
def test_using_a_managed_array_before_synchronizing_is_a_race(use):
    target = cuda.managed_array(8)
    copy[1, 8](cuda.to_device(np.ones(8)), target)
    with pytest.warns(lab.KernelWarning, match="kernel `copy` may still be writing") as caught:
        use(target)
    assert caught[0].filename == __file__


def test_mapping_an_existing_array():
    host = np.zeros((2, 4), order="F")
    with cuda.mapped(host) as device:
        copy[1, 4](np.arange(4.0), device[1])
        cuda.synchronize()
    assert host.tolist() == [[0, 0, 0, 0], [0, 1, 2, 3]]
