from distributed import LocalCluster


def test_an_effect_on_a_cluster_equals_the_local_one(cli):
    command = ["effect", "paper", 1, "--do", "enemy.speed=0.5@0..", "--episodes", 600, "--json"]
    local = cli(*command)
    with LocalCluster(
        n_workers=2, processes=False, host="127.0.0.1", protocol="tcp://", dashboard_address=None
    ) as cluster:
        remote = cli(*command, "--scheduler", cluster.scheduler_address)
    assert (local.status, remote.status, remote.out) == (0, 0, local.out)
