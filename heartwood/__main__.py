from heartwood.cli import main

main()
