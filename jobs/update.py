"""`prag update` as a job: ray job submit --working-dir . -- python jobs/update.py DIR …"""

from prag_ray.cli.main import main

main("update")
