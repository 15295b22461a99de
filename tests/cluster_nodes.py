"""Holds a cluster's nodes, in a process that has Ray's private settings. It takes `add` and `remove` on its input."""

import sys

from ray.cluster_utils import Cluster

if __name__ == "__main__":
    (dashboard_port,) = sys.argv[1:]
    cluster, workers = Cluster(enable_token_auth=True), []
    dashboard = {"include_dashboard": True, "dashboard_port": int(dashboard_port), "dashboard_agent_listen_port": 0}
    cluster.add_node(num_cpus=0, **dashboard)
    print("done", flush=True)
    for line in sys.stdin:
        if line == "add\n":
            workers.append(cluster.add_node(num_cpus=2, num_gpus=1, object_store_memory=300 << 20))
        else:
            cluster.remove_node(workers.pop(0), allow_graceful=False)
        print("done", flush=True)
