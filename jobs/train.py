"""`prag train` as a job: ray job submit --working-dir . -- python jobs/train.py DIR …"""

from prag_ray.cli.main import main

main("train")
