# Creates cluster/rayjob.yaml every night. KubeRay's own RayCronJob is alpha, and off by default.
# If one night runs into the next, the later run finds the output locked and changes nothing.
#   kubectl create configmap entail-nightly --from-file cluster/rayjob.yaml
#   kubectl apply --filename cluster/nightly.yaml
apiVersion: batch/v1
kind: CronJob
metadata:
  name: entail-nightly
spec:
  schedule: "30 1 * * *"
  timeZone: America/Toronto
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 14400
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          serviceAccountName: entail-nightly
          restartPolicy: Never
          containers:
            - name: create
              image: registry.k8s.io/kubectl:v1.33.0
              args: [create, --filename, /job/rayjob.yaml]
              volumeMounts:
                - {name: job, mountPath: /job, readOnly: true}
          volumes:
            - name: job
              configMap:
                name: entail-nightly
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: entail-nightly
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: entail-nightly
rules:
  - apiGroups: [ray.io]
    resources: [rayjobs]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: entail-nightly
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: entail-nightly}
subjects:
  - {kind: ServiceAccount, name: entail-nightly}
