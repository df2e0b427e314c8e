# serve deploy configs/serve.yaml
# Every node needs prag-ray. The head needs PRAG_API_KEY, and MLFLOW_TRACKING_URI for models:/.
http_options:
  host: 0.0.0.0
  port: 8000

applications:
  - name: prag
    import_path: prag_ray.serve.app:build
    args:
      model: s3://YOUR-BUCKET/ws  # or models:/NAME@ALIAS
      reserve_cpus: true
      settings:
        serve.threads: 2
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
