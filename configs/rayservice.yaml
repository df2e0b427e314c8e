# kubectl apply -f configs/rayservice.yaml: the service, at prag-serve-svc:8000.
# The secret `prag` holds PRAG_API_KEY, MLFLOW_TRACKING_URI and the object store's credentials.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: prag
spec:
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000}
    applications:
      - name: prag
        import_path: prag_ray.serve.app:build
        args:
          model: models:/shop@live
          reserve_cpus: true
          settings: {serve.threads: 2}
        runtime_env:
          env_vars:  # one event loop in each replica, which is quicker
            RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD: "0"
            RAY_SERVE_RUN_ROUTER_IN_SEPARATE_LOOP: "0"
        deployments:  # ray_actor_options here would replace all of the code's, serve.gpus too
          - name: recommender
            num_replicas: auto
            autoscaling_config: {min_replicas: 2, max_replicas: 16, target_ongoing_requests: 4}
          - name: explainer
            num_replicas: auto
            autoscaling_config: {min_replicas: 1, max_replicas: 16, target_ongoing_requests: 4}
  rayClusterConfig:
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
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: YOUR-REGISTRY/prag-ray:latest
                envFrom: [{secretRef: {name: prag}}]
                resources:
                  limits: {cpu: "8", memory: 24Gi}
