from booktags.cli import main

main()
