"""`prag evaluate` as a job: ray job submit --working-dir . -- python jobs/evaluate.py DIR …"""

from prag_ray.cli.main import main

main("evaluate")
