from calbc.cli import main

main()
