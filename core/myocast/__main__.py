from myocast.cli import main

main()
