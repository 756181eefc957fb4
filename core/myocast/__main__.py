from myocast.cli.main import main

main()
