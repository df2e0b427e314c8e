"""`prag recommend` as a job: ray job submit --working-dir . -- python jobs/recommend.py DIR …"""

from prag_ray.cli.main import main

main("recommend")
