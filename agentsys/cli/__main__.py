from atoll.agentsys.cli.app import main

main()
