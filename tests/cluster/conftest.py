"""A real scheduler and two worker processes, on loopback."""

import pytest


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    scratch = tmp_path_factory.mktemp("workers")
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, local_directory=scratch, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected
