import subprocess
import sys

import h5netcdf
import numpy as np
import pytest

from jlsm.io.archive import FORMAT, read_arrays, write_arrays

ARRAYS = {
    "draws/position": np.arange(24, dtype=np.float32).reshape(2, 3, 4)[:, ::2],
    "flags": np.array([True, False]),
    "one": np.array(2.5),
    "empty": np.empty((2, 0, 3)),
    "state": np.array([2**64 - 1], dtype=np.uint64),
    "dates": np.array(["2020-01-01", "NaT"], dtype="datetime64[s]"),
    "名前 ?": np.array([np.nan, np.inf, 9.969209968386869e36]),
}


@pytest.fixture
def path(tmp_path):
    write_arrays(tmp_path / "a.nc", "fit", {"seed": 2**127, "name": "é\0"}, ARRAYS, lambda name: ())
    return tmp_path / "a.nc"


def test_round_trip(path):
    version, header, arrays = read_arrays(path, "fit")
    assert version == FORMAT
    assert header == {"seed": 2**127, "name": "é\0"}
    assert list(arrays) == list(ARRAYS)
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)


@pytest.mark.parametrize("share", [0, 0.0003, 0.01, 0.5, 0.999])
def test_a_cut_off_file(path, share):
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(ValueError, match="cut off or damaged"):
        read_arrays(path, "fit")


def test_a_changed_number(path):
    path.write_bytes(path.read_bytes().replace(np.float32(23).tobytes(), np.float32(24).tobytes()))
    with pytest.raises(ValueError, match="damaged"):
        read_arrays(path, "fit")


def test_other_files(path):
    with pytest.raises(ValueError, match="is a jlsm fit, not a checkpoint"):
        read_arrays(path, "checkpoint")
    with h5netcdf.File(path, "a") as file:
        file.attrs["jlsm_format"] = FORMAT + 1
    with pytest.raises(ValueError, match="newer jlsm"):
        read_arrays(path, "fit")
    h5netcdf.File(path, "w").close()
    with pytest.raises(ValueError, match="not a jlsm fit"):
        read_arrays(path, "fit")
    path.write_text("id,age\n1,14\n")
    with pytest.raises(ValueError, match="not a jlsm fit"):
        read_arrays(path, "fit")
    with pytest.raises(FileNotFoundError, match=r"folder .*absent does not exist"):
        write_arrays(path.parent / "absent" / "a.nc", "fit", {}, {}, lambda name: ())


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and signals")
@pytest.mark.parametrize("killed", [False, True], ids=["full disk", "kill"])
def test_a_failed_write_leaves_the_earlier_file(path, killed):
    before = path.read_bytes()
    script = f"""
import resource, signal, sys, numpy, h5netcdf
from jlsm.io.archive import write_arrays
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if killed else "SIG_IGN"})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
try:
    write_arrays(sys.argv[1], "fit", {{}}, {{"x": numpy.ones(100_000)}}, lambda name: ())
except OSError:
    sys.exit(7)
"""
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, path], capture_output=True, text=True
    )
    assert path.read_bytes() == before
    if killed:
        assert done.returncode < 0
    else:
        assert (done.returncode, done.stderr) == (7, "")
        assert list(path.parent.iterdir()) == [path]
