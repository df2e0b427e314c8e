"""`prag embed` as a job: ray job submit --working-dir . -- python jobs/embed.py DIR …"""

from prag_ray.cli.main import main

main("embed")
