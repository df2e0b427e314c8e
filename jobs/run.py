"""`prag run` as a job: ray job submit --working-dir . -- python jobs/run.py DIR …"""

from prag_ray.cli.main import main

main("run")
