import os
import signal

from distributed import Client, LocalCluster

import counterplay as cp
from counterplay.rl.dataset import write_dataset

OPTIONS = {"rows": 180, "kind": "counterfactual", "shard_rows": 30}


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_cluster_writes_what_one_thread_does_even_if_a_worker_is_lost(cli, tmp_path):
    model = cp.compile("paper", 1)
    write_dataset(model, tmp_path / "alone", **OPTIONS)
    command = [
        "dataset",
        "paper",
        1,
        *(f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS.items()),
    ]
    assert cli(*command, "-o", tmp_path / "threads", "--threads", 3).status == 0
    place = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **place) as cluster, Client(cluster) as client:
        assert cli(*command, "-o", tmp_path / "cluster", "--scheduler", cluster.scheduler_address).status == 0
        workers = list(client.run(os.getpid).values())

        def kill_a_worker_halfway(done, total):
            if done >= total / 2 and len(workers) == 2:
                os.kill(workers.pop(), signal.SIGKILL)

        executor = client.get_executor(pure=False)
        write_dataset(model, tmp_path / "lost", **OPTIONS, executor=executor, progress=kill_a_worker_halfway)
    assert len(workers) == 1
    for name in ("threads", "cluster", "lost"):
        assert files(tmp_path / name) == files(tmp_path / "alone"), name


def test_a_scheduler_that_is_no_address_is_named(cli, tmp_path):
    result = cli("dataset", "paper", 0, "-o", tmp_path / "data", "--scheduler", "nonsense://127.0.0.1:1")
    assert (result.status, "cannot reach a Dask scheduler" in result.err) == (1, True)
    assert not (tmp_path / "data").exists()
