# SPDX-License-Identifier: BSD-3-Clause
"""The benchmark's cases. To add a family, write families/NAME.c and give it rows here."""
from dataclasses import dataclass, replace

KIB, MIB, MB = 1 << 10, 1 << 20, 10**6


@dataclass(frozen=True)
class Case:
    """A row of a family's bench_cases[] at one size, which the program itself measures."""
    family: str
    name: str
    size: int = 0
    offset: int = 0  # of the buffers from a page
    unit: str = "us"
    group: str = "two"
    ranks: int = 2
    jobs: int = 1  # copies that run at once
    tcp: bool = False
    nodes: int = 0  # invented ones, which share the ranks evenly and are joined by TCP

    @property
    def label(self) -> str:
        size = next((f"{self.size // unit}{letter}" for unit, letter in ((MIB, "m"), (KIB, "k"))
                     if self.size >= unit and self.size % unit == 0), str(self.size))
        sized = self.size or self.family == "p2p"
        return (f"{self.group}/{self.name}" + (f"-{size}" if sized else "")
                + (f"+{self.offset}" if self.offset else "")
                + (f"-n{self.ranks}" if self.ranks != 2 else "")
                + (f"-on{self.nodes}" if self.nodes else "")
                + (f"-x{self.jobs}" if self.jobs != 1 else ""))


@dataclass(frozen=True)
class Command:
    """A whole command, which the driver times. {mpirun}, {tag} and {program} are filled in,
    {submit} hands the job to a DVM that is already running,
    and {nodes} becomes the options for that many invented nodes, whose daemons all start here."""
    label: str
    words: str
    program: str = ""  # in programs/
    stdin: int = 0  # bytes to feed it
    stdout: int = 0  # bytes that it must print, at least
    nodes: int = 0
    unit: str = "ms"
    group: str = "launch"


def sized(family: str, name: str, *sizes: int) -> list[Case]:
    return [Case(family, name, size) for size in sizes or [0]]


LAUNCH: list[Case | Command] = [
    Command("launch/startup", "{mpirun} -n 2 {program}", "startup"),
    Command("launch/startup-n32", "{mpirun} -n 32 {program}", "startup"),
    Command("launch/singleton", "{program}", "startup"),
    Command("launch/true-n64", "{mpirun} -n 64 /bin/true"),
    Command("launch/dvm-true", "{submit} -n 2 /bin/true"),
    Command("launch/dvm-startup", "{submit} -n 2 {program}", "startup"),
    Command("launch/spawn", "{mpirun} -n 1 {program} 4 1", "spawn"),
    Command("launch/spawn-n16", "{mpirun} -n 1 {program} 1 16", "spawn"),
    Command("launch/daemons-n64", "{mpirun} {nodes} -n 64 hostname", stdout=128, nodes=64),
    Command("launch/nodes-n16", "{mpirun} {nodes} -n 16 {program}", "startup", nodes=16),
    Command("launch/stdout", f"{{mpirun}} -n 2 {{program}} write {64 * MB}", "streams",
            stdout=128 * MB),
    Command("launch/stdout-tagged", f"{{mpirun}} {{tag}} -n 2 {{program}} write {64 * MB}",
            "streams", stdout=128 * MB),
    Command("launch/stdin", f"{{mpirun}} -n 1 {{program}} read {64 * MB}", "streams",
            stdin=64 * MB),
    Case("footprint", "memory", unit="MB", group="footprint"),
    Case("footprint", "memory", unit="MB", group="footprint", ranks=32),
    Case("footprint", "idle_cpu", unit="%", group="footprint"),
]

TWO_RANKS = [
    *sized("p2p", "pingpong", 8, 320, 5 * KIB, 48 * KIB, 768 * KIB, 12 * MIB),
    *sized("p2p", "stream", 8, 1536, 192 * KIB),
    *sized("p2p", "halo", 128, 24 * KIB),
    *sized("p2p", "deep_queue", 8),
    *sized("datatype", "vector", 48000),
    *sized("datatype", "face", 216 * KIB),
    *sized("coll", "barrier"),
    *sized("coll", "allreduce", 8, 6 * KIB, 1536 * KIB),
    *sized("coll", "iallreduce", 64),
    *sized("coll", "bcast", 8, 384 * KIB),
    *sized("coll", "reduce_scatter", 96 * KIB),
    *sized("coll", "allgather", 3 * KIB),
    *sized("coll", "alltoall", 64, 96 * KIB),
    *sized("coll_comm", "comm_dup"),
    *sized("coll_comm", "comm_split"),
    *sized("rma", "put", 8),
    *sized("rma", "fetch_add", 8),
    *sized("io", "write_all", 2 * MIB),
]

CROWDED = [
    *(replace(case, group="crowded", ranks=8) for case in TWO_RANKS),
    Case("p2p", "polling", 8, group="crowded", ranks=8),
    Case("coll", "barrier", group="packed", ranks=32),
    Case("coll", "allreduce", 8, group="packed", jobs=2),
]

TCP = [replace(case, group="tcp", tcp=True)
       for case in [*sized("p2p", "pingpong", 8, 5 * KIB, 48 * KIB, 768 * KIB, 12 * MIB),
                    *sized("p2p", "stream", 8, 1536, 192 * KIB),
                    *sized("p2p", "halo", 128, 24 * KIB),
                    *sized("datatype", "vector", 48000)]]

NODES = [replace(case, group="nodes", ranks=4, nodes=2)
         for case in sized("p2p", "halo", 128, 24 * KIB, MIB)]

# The sizes between the samples above, and unaligned buffers.
SWEEP = [replace(case, group="sweep") for case in [
    *sized("p2p", "pingpong", 0, *(1 << power for power in range(27))),
    *(Case("p2p", "pingpong", size, offset=3) for size in (13, 1001, 50001, 1000001)),
]]

# Other patterns of messages, and other numbers of ranks.
PATTERNS = [replace(case, group="patterns") for case in [
    *sized("p2p", "two_streams", 8, 3000, 192 * KIB),
    *sized("p2p", "wait_any", 8),
    *sized("p2p", "deep_wildcards", 8),
    *sized("p2p", "deep_unexpected", 8),
    *sized("p2p", "polling", 8, 96 * KIB),
    *sized("p2p", "workers", 8),
    *sized("p2p", "to_self", 8, 96 * KIB),
    *sized("p2p", "halo", 4 * MIB),
    *(Case("p2p", name, size, ranks=ranks) for ranks in (3, 32)
      for name, size in (("halo", 128), ("halo", 100 * KIB), ("workers", 8))),
]]

# The remaining ways to send and receive, small and large.
MODES = [replace(case, group="modes") for case in [
    *(case for name in ("synchronous", "buffered", "persistent", "matched_probe", "wildcard",
                        "sendrecv")
      for case in sized("modes", name, 8, 768 * KIB)),
    *sized("modes", "partitioned", 64, 768 * KIB),
    *(case for name in ("one_thread", "two_threads", "blocked_thread")
      for case in sized("threads", name, 8, 96 * KIB)),
]]

# The collectives that carry data. Each is timed small and large, and in its other forms at one of
# those sizes on each number of ranks, as the whole product would take too long.
DATA_COLLECTIVES = """bcast gather gatherv scatter scatterv allgather allgatherv alltoall alltoallv
    alltoallw reduce allreduce reduce_scatter reduce_scatterv scan exscan neighbor_allgather
    neighbor_allgatherv neighbor_alltoall neighbor_alltoallv neighbor_alltoallw""".split()
MAIN_COLLECTIVES = ("bcast", "gather", "allgather", "alltoall", "reduce", "allreduce")
SMALL_AND_LARGE = (8, 96 * KIB)
COMMUNICATORS = """comm_idup comm_dup_100_calls comm_split_type comm_create comm_create_group
    cart_create graph_adjacent graph_create intercomm_merge""".split()


def each_collective(ranks: int, turn: int) -> list[Case]:
    return [replace(case, ranks=ranks) for case in [
        *(case for name in [*DATA_COLLECTIVES, "user_allreduce", "allreduce_in_place",
                            "inter_allgather", "bcast_one_root", "reduce_one_root",
                            "iallreduce_window"]
          for case in sized("coll", name, *SMALL_AND_LARGE)),
        Case("coll", "ibarrier"),
        Case("coll", "persistent_barrier"),
        *(Case("coll", ("i", "persistent_")[(index + turn) % 2] + name,
               SMALL_AND_LARGE[index // 2 % 2]) for index, name in enumerate(DATA_COLLECTIVES)),
    ]]


def main_collectives(*sizes: int) -> list[Case]:
    return [case for name in MAIN_COLLECTIVES for case in sized("coll", name, *sizes)]


COLLECTIVES = [replace(case, group="collectives") for case in [
    *each_collective(2, turn=0),
    Case("coll", "bcast", 64 * MIB),
    Case("coll", "allreduce", 64 * MIB),
    Case("coll", "alltoall", 16 * MIB),
    *each_collective(8, turn=1),
    *(replace(case, ranks=3, offset=8) for case in main_collectives(1000, 300008)),
    *(replace(case, ranks=32) for case in main_collectives(8, 12 * KIB)),
    *(Case("coll_comm", name, ranks=ranks) for ranks in (2, 8) for name in COMMUNICATORS),
]]

NETWORKED = [Case("coll", "barrier"), *main_collectives(8, 384 * KIB)]
NETWORK_COLLECTIVES = [
    *(replace(case, group="tcp_collectives", tcp=True) for case in NETWORKED),
    *(replace(case, group="nodes", ranks=6, nodes=3) for case in NETWORKED),
]

# What needs no other rank: packing and unpacking, making types, and reduction kernels.
LOCAL = [replace(case, group="local", ranks=1)
         for name in ("pack_vector", "pack_struct", "pack_indexed", "pack_transpose",
                      "pack_external", "type_commit", "reduce_local")
         for case in sized("pack", name, 128, 48000, 2 * MIB)]


def listed(family: str, text: str, prefix: str = "") -> list[Case]:
    """From words such as "put-8-512k": a name, and its sizes as labels have them."""
    return [case for name, *sizes in (word.split("-") for word in text.split())
            for case in sized(family, prefix + name,
                              *(int(size.rstrip("km")) * {"k": KIB, "m": MIB}.get(size[-1], 1)
                                for size in sizes))]


# Each operation and each way to synchronise, on memory that the ranks share and on their own.
# Shared and dynamic windows differ little from those, and get a sample.
ONE_SIDED = """put-8-5001-512k get-8-5001-512k accumulate-8-5000-512k get_accumulate-8-48k
    fetch_add-8 compare_swap-8 request_put-8 request_get-8 get_vector-64k accumulate_vector-64k
    lock_put-8-512k lock_all_put-8 start_put-8-512k fence_put-8-512k fence_burst-512
    fence_flood-128k fence_gather-512 fence_vector-64k"""
ONE_SIDED_SAMPLE = "put-8-512k get-8 accumulate-48k fetch_add-8 lock_put-8 fence_put-8"
MAKING_WINDOWS = "win_allocate-4k-4m win_create-4k"
WINDOWS = [
    *(replace(case, group="windows") for case in [
        *listed("rma", f"{ONE_SIDED} {MAKING_WINDOWS} dynamic_attach_put-8"),
        *listed("rma", ONE_SIDED, "created_"),
        *listed("rma", ONE_SIDED_SAMPLE, "shared_"),
        *listed("rma", ONE_SIDED_SAMPLE, "dynamic_"),
        *(replace(case, ranks=3) for case in listed(
            "rma", "accumulate-5000 start_put-8 created_put-5001 created_fence_gather-512")),
        *(replace(case, ranks=8) for case in listed(
            "rma", """get-8 accumulate-48k lock_put-8 fence_put-8 win_allocate-4k created_put-8
            created_fetch_add-8 created_fence_burst-512""")),
    ]),
    *(replace(case, group="tcp_windows", tcp=True)
      for case in listed("rma", ONE_SIDED, "created_") + listed("rma", "win_create-4k")),
    *(replace(case, group="nodes", ranks=4, nodes=2)
      for case in listed("rma", f"{ONE_SIDED_SAMPLE} start_put-8")),
]

FILES = [
    *(replace(case, group="files") for case in [
        *listed("io", """write_block-1k-100003-2m write_strided-1k-2m write_cyclic-64k
            write_subarray-2m write_indexed-512k iwrite_block-1k-2m write_all-1k
            write_all_block-1k-2m write_all_cyclic-512k write_all_subarray-2m write_all_indexed-2m
            iwrite_all_strided-2m read_block-1k-2m read_strided-1k-2m read_indexed-512k
            read_all_block-1k-2m read_all_strided-1k-2m read_all_cyclic-512k read_all_subarray-2m
            write_shared-100-64k write_ordered-100-64k checkpoint-2m
            checkpoint_alone-300k-2m open_close set_view-2m"""),
        *(replace(case, ranks=3) for case in listed("io", "write_all-300k read_all_indexed-300k")),
        *(replace(case, ranks=8) for case in listed(
            "io", """write_block-512k write_strided-128k write_all_subarray-512k
            read_all_strided-512k write_ordered-100 open_close""")),
    ]),
    *(replace(case, group="nodes", ranks=4, nodes=2)
      for case in listed("io", "write_all-2m read_all_strided-2m write_shared-100")),
]

FORTRAN = [replace(case, group="fortran") for case in listed(
    "fortran", """f08_pingpong-8-48k f08_stream-8 f08_allreduce-8 f08_section-64-48k
    f08_section_allreduce-64-48k f08_put-8 mpi_halo-128 mpif_allreduce-8""")]

CASES: list[Case | Command] = [*LAUNCH, *LOCAL, *TWO_RANKS, *CROWDED, *TCP, *SWEEP, *MODES,
                               *COLLECTIVES, *NETWORK_COLLECTIVES, *WINDOWS, *FILES, *FORTRAN,
                               *PATTERNS, *NODES]
