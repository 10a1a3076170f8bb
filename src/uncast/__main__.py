from uncast.cli import main

main()
