"""What a job plans for, given the nodes that Ray reports."""

import pytest

from entail_core.pipelines.engine.cluster import Capacity, capacity
from entail_core.pipelines.engine.resources import Pool, cpu_tasks

HEAD = {"CPU": 0}
GPU_NODE = {"CPU": 14, "GPU": 1}


@pytest.fixture
def set_up(monkeypatch, tmp_path):
    def with_nodes(*nodes, **settings):
        monkeypatch.setattr("ray.nodes", lambda: [{"Alive": True, "Resources": node} for node in nodes])
        monkeypatch.delenv("ENTAIL_GPUS", raising=False)
        for name, value in {"HOME": str(tmp_path), **settings}.items():
            monkeypatch.setenv(name, value)

    return with_nodes


def test_gpu_nodes_to_come_are_taken_to_be_like_the_first(set_up):
    set_up(HEAD, GPU_NODE, RAY_ADDRESS="auto", ENTAIL_GPUS="8")
    assert capacity() == Capacity(cpus=112, gpus=8, smallest_node_cpus=14)
    assert Pool.plan(1000) == Pool(size=8, gpus_each=1, threads_each=4, max_size=8)
    assert cpu_tasks().size is None


def test_a_pool_on_a_cluster_may_grow_to_the_limit_that_the_user_sets(set_up):
    set_up(HEAD, GPU_NODE, RAY_ADDRESS="auto")
    assert (Pool.plan(1000).size, Pool.plan(1000).max_size) == (1, 1000)
    assert Pool.plan(1000, workers=3).max_size == 3


def test_cpu_actors_that_may_grow_have_room_for_no_more_than_were_planned(set_up):
    set_up(HEAD, GPU_NODE, RAY_ADDRESS="auto", ENTAIL_GPUS="0")
    pool = Pool.plan(1000)
    assert (pool.gpus_each, pool.size * pool.cpus_each) == (0, 14)


@pytest.mark.parametrize(("setting", "gpus"), [("", 2), ("0", 0), ("1", 1), ("8", 2)])
def test_an_embedded_ray_uses_no_more_gpus_than_are_allowed_and_there(set_up, setting, gpus):
    set_up({"CPU": 4, "GPU": 2}, ENTAIL_GPUS=setting)
    pool = Pool.plan(1000)
    assert pool.size * pool.gpus_each == gpus
    assert pool.max_size == pool.size
    assert cpu_tasks().size == 4
