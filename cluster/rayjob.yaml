# One job on a cluster of its own. The secret entail-store holds the object store's credentials.
#   kubectl create --filename cluster/rayjob.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  generateName: entail-
spec:
  entrypoint: >-
    python /opt/entail/jobs/link.py s3://BUCKET/new --corpus s3://BUCKET/corpus --out s3://BUCKET/links
    --exit-zero
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  # A new attempt goes on from the finished shards. KubeRay would retry status 3 as well, but for --exit-zero.
  backoffLimit: 2
  activeDeadlineSeconds: 72000
  rayClusterSpec:
    rayVersion: "2.61.0"
    # The operator makes the token. The head's service stays inside Kubernetes, and has no ingress.
    authOptions:
      mode: token
    enableInTreeAutoscaling: true
    headGroupSpec:
      serviceType: ClusterIP
      enableIngress: false
      rayStartParams:
        num-cpus: "0"
        num-gpus: "0"
      template:
        spec:
          containers:
            - name: head
              image: REGISTRY/entail:0.1.0
              env:
                # The GPUs that the cluster may grow to: maxReplicas times a worker's.
                - name: ENTAIL_GPUS
                  value: "8"
              envFrom:
                - secretRef:
                    name: entail-store
              resources:
                requests: {cpu: "2", memory: 16Gi}
                limits: {cpu: "2", memory: 16Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: worker
                image: REGISTRY/entail:0.1.0
                envFrom:
                  - secretRef:
                      name: entail-store
                resources:
                  requests: {cpu: "14", memory: 48Gi, nvidia.com/gpu: 1}
                  limits: {cpu: "14", memory: 48Gi, nvidia.com/gpu: 1}
