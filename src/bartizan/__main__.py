from bartizan.cli import main

main()
