"""`prag explain` as a job: ray job submit --working-dir . -- python jobs/explain.py DIR …"""

from prag_ray.cli.main import main

main("explain")
