from hemelake.cli import main

main()
