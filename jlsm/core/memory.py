"""The guard against results that memory cannot hold."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

# A result needs room for working copies beside it.
LARGEST_SHARE = 0.4
_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller: version 2 of control groups names none.
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def memory_limit() -> int:
    """The machine's memory in bytes, or the lower limit of a container or a cluster's job."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            group = PurePosixPath(path.lstrip("/"))
            for controller in _LIMIT_FILES.keys() & controllers.split(","):
                # The limit of every enclosing group binds too. "max" stands for none.
                for folder in (group, *group.parents):
                    file = _GROUPS / controllers / folder / _LIMIT_FILES[controller]
                    with suppress(OSError, ValueError):
                        limits.append(int(file.read_text()))
    return min(limits)


def require_memory(size: float, what: str, way_out: str) -> None:
    """Refuse a result of ``size`` bytes if it would crowd out the memory that we may use."""
    total = memory_limit()
    if size > LARGEST_SHARE * total:
        raise ValueError(
            f"{what} would take {size / 1e9:,.1f} GB, too much for the {total / 1e9:,.1f} GB "
            f"that this process may use. {way_out}"
        )
