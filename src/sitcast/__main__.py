from sitcast.cli import main

main()
