from prag_ray.cli.main import main

main()
