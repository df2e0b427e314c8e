# kubectl apply -f configs/rayjob.yaml: one run, on a cluster that KubeRay starts and then removes.
# The secret `prag` holds AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and MLFLOW_TRACKING_URI.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: prag-run
spec:
  entrypoint: >-
    python jobs/run.py s3://YOUR-BUCKET/ws --config gpu --set data.split=none
    --reviews s3://YOUR-BUCKET/reviews.parquet --events s3://YOUR-BUCKET/events.parquet
  backoffLimit: 2  # a retry goes on from the finished shards
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token}  # KubeRay makes the token, and gives it to every pod
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2}
    headGroupSpec:
      rayStartParams: {num-cpus: "0", disable-usage-stats: "true"}
      template:
        spec:
          containers:
            - name: head
              image: YOUR-REGISTRY/prag-ray:latest
              envFrom: [{secretRef: {name: prag}}]
              resources:
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 12
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: YOUR-REGISTRY/prag-ray:latest
                envFrom: [{secretRef: {name: prag}}]
                resources:
                  limits: {cpu: "14", memory: 56Gi, nvidia.com/gpu: "1"}
